import { buildAddress, causeAddress, signInAddress } from "../addresses.js";
import { act, explain, get, send } from "../api.js";
import { el, takeForm, toast } from "../dom.js";
import { causeBody, causeFacts } from "../parts/cause.js";
import {
	badge,
	card,
	crumbs,
	hashLink,
	prose,
	scroller,
	stateIcon,
	stateTone,
	table,
	tag,
	unseen,
	when,
} from "../parts/common.js";
import { story, traits } from "../parts/history.js";
import { icon } from "../parts/icons.js";

/**
 * @typedef {{build: string, commit: import("../types.js").Commit, job: string, branch?: string, pull?: number, time: string}} Occurrence
 * @typedef {object} CauseView
 * @property {string} build the one that `cause` and `history` come from
 * @property {import("../types.js").Cause} cause
 * @property {import("../types.js").History} history
 * @property {boolean} [open] on the main branch
 * @property {string} main_branch
 * @property {string} first_seen
 * @property {string} last_seen
 * @property {number} count
 * @property {{job: string, count: number}[]} jobs
 * @property {Occurrence[]} occurrences
 * @property {string} [next]
 * @property {{text: string, time: string}[]} notes
 * @property {string} [why_no_proof]
 * @property {boolean} [proving]
 */

/** @param {import("../types.js").Visit} visit */
export const load = ({ names: [project, fingerprint], query: { cursor } }) =>
	get(["projects", project, "causes", fingerprint], { cursor });

/** @type {(view: CauseView, path: string[]) => HTMLElement} */
function controls({ build, history: { muted }, why_no_proof, proving }, path) {
	const mute = () =>
		act(send("PUT", [...path, "muted"], { muted: !muted }), muted ? "Unmuted" : "Muted");
	const prove = () =>
		why_no_proof
			? toast(explain(why_no_proof))
			: act(send("POST", ["api", "v1", "builds", build, "proof"]), "A new proof is queued");
	return el(
		"div.actions",
		{},
		el("button", { onclick: mute }, icon("mute"), muted ? "Unmute" : "Mute"),
		el(
			"button",
			{ onclick: prove, disabled: proving, title: why_no_proof },
			icon("shield"),
			"Prove again",
		),
	);
}

/** @param {string[]} path */
function noteForm(path) {
	/** @param {SubmitEvent} event */
	async function onsubmit(event) {
		const form = /** @type {HTMLFormElement} */ (event.target);
		if (await act(send("POST", [...path, "notes"], takeForm(event)), "Note added"))
			form.reset();
	}
	return el(
		"form.note-form",
		{ onsubmit },
		el("textarea", {
			name: "text",
			rows: 2,
			required: true,
			"aria-label": "A note for your team",
			placeholder: "A note for your team",
		}),
		el("button", {}, "Add note"),
	);
}

/** @param {CauseView} view */
function figures({ first_seen, last_seen, count, jobs, history }) {
	/** @type {(label: string, value: import("../dom.js").Content) => HTMLElement} */
	const figure = (label, value) => el("div", {}, el("dt", {}, label), el("dd", {}, value));
	/** @type {(state: "passed" | "failed", job: string, words: string) => HTMLElement} */
	const chip = (state, job, words) =>
		el(`li.${stateTone(state)}`, {}, stateIcon(state), job, el("span.quiet", {}, words));
	const spared = history.jobs.passing.filter((job) => !jobs.some((hit) => hit.job === job));
	return [
		el(
			"dl.figures",
			{},
			figure("First seen", when(first_seen)),
			figure("Last seen", when(last_seen)),
			figure("Builds", count.toLocaleString("en")),
		),
		el(
			"ul.targets",
			{ "aria-label": "Jobs" },
			jobs.map((hit) => chip("failed", hit.job, `×${hit.count}`)),
			spared.map((job) => chip("passed", job, "passes")),
		),
	];
}

/** @type {(project: string, view: CauseView) => import("../dom.js").Content} */
function occurrences(project, { cause, occurrences, next }) {
	const rows = occurrences.map(({ build, commit, job, branch, pull, time }) => [
		el("a", { href: buildAddress(build) }, unseen("Build "), build),
		[hashLink(project, commit.hash), " ", commit.subject],
		job,
		pull ? `#${pull}` : branch,
		when(time),
	]);
	return [
		scroller("div", "Occurrences", table(["Build", "Commit", "Job", "Branch", "When"], rows)),
		next &&
			el(
				"p",
				{},
				el(
					"a.button",
					{ href: causeAddress(project, cause.fingerprint, { cursor: next }) },
					"Older occurrences",
				),
			),
	];
}

/** @param {import("../types.js").Session} session */
function whyNoChanges(session) {
	if (session.signed_in) return el("p.quiet", {}, "You are signed in to read only.");
	return el(
		"p.quiet",
		{},
		el("a", { href: signInAddress() }, "Sign in"),
		" to add a note, mute this cause or ask for a proof.",
	);
}

/** @type {(view: CauseView, visit: import("../types.js").Visit) => import("../app.js").View} */
export function render(view, { names: [project, fingerprint], session }) {
	const { build, cause, history } = view;
	const path = ["api", "v1", "projects", project, "causes", fingerprint];
	const notes = view.notes.map(({ text, time }) =>
		el("li", {}, el("p", {}, text), el("p.quiet.small", {}, when(time))),
	);
	const heading = el(
		"div.headline",
		{},
		el(
			"p.badges",
			{},
			tag(cause.kind),
			cause.reason && tag(cause.reason),
			view.open && badge("failed", `Open on ${view.main_branch}`),
			traits(history),
			view.proving && badge("pending", "Being proven"),
		),
		el("h1", {}, prose(cause.title)),
		causeFacts(cause, build),
	);
	const content = el(
		"div.stack",
		{},
		el(
			"div",
			{},
			crumbs(project, `Cause ${fingerprint.slice(0, 8)}`),
			el("div.spread", {}, heading, session.may_write && controls(view, path)),
		),
		el(
			"div.columns",
			{},
			el(
				"div.stack",
				{},
				el(
					"section.card",
					{},
					el(
						"h2",
						{},
						"As seen in ",
						el("a", { href: buildAddress(build) }, `build ${build}`),
					),
					causeBody(cause, build),
				),
				card("Occurrences", occurrences(project, view)),
			),
			el(
				"div.stack",
				{},
				card("Where it was seen", figures(view)),
				card("History", story(project, history)),
				card(
					"Notes",
					notes.length > 0 && el("ul.notes", {}, notes),
					session.may_write ? noteForm(path) : whyNoChanges(session),
				),
			),
		),
	);
	return { title: cause.title, content };
}
