import { TOP, buildAddress, causeAddress, gridAddress } from "../addresses.js";
import { get } from "../api.js";
import { el } from "../dom.js";
import { count, duration } from "../format.js";
import { chart } from "../parts/chart.js";
import {
	badge,
	copyButton,
	facts,
	fold,
	hashLink,
	prose,
	scroller,
	stateIcon,
	stateName,
	stateTone,
	unseen,
	when,
} from "../parts/common.js";
import { findingRow, traits } from "../parts/history.js";
import { jobState, waitingFor } from "../parts/status.js";

/**
 * @typedef {import("../types.js").Finding} Finding
 * @typedef {{fingerprint: string, title: string, seconds: number}} Repair
 * @typedef {OverviewFacts & import("../types.js").BranchState} Overview
 * @typedef {object} OverviewFacts
 * @property {string} project
 * @property {string} main_branch
 * @property {"ancestry" | "arrival"} order
 * @property {import("../types.js").Commit} [head]
 * @property {import("../types.js").JobState[]} jobs
 * @property {Finding[]} open
 * @property {number} open_count
 * @property {import("../parts/chart.js").Trend} trend
 * @property {{count: number, median_seconds: number, longest_seconds: number, latest: Repair[]}} repairs
 */

const WORST_FIRST = ["failing", "waiting", "passing", "unknown"];

/** @returns {Promise<Overview[]>} */
export async function load() {
	/** @type {{projects: string[]}} */
	const { projects } = await get(["projects"]);
	return Promise.all(projects.map((name) => get(["projects", name, "overview"])));
}

/** @param {import("../types.js").Session} session */
function welcome({ needs_token }) {
	const server = TOP.href.slice(0, -1);
	const recipes = [
		[
			"Wrap the build command",
			"It passes the output and exit status through, and finds the project, commit and job by itself.",
			`export BUILDLENS_SERVER=${server}\n${needs_token ? "export BUILDLENS_TOKEN=...\n" : ""}buildlens run -- ninja -C build`,
		],
		[
			"Or post a log",
			"Send passing builds too: they tell where a failure began and what fixed it.",
			`curl --data-binary @build.log \\\n${needs_token ? '  -H "Authorization: Bearer $BUILDLENS_TOKEN" \\\n' : ""}` +
				`  "${server}/api/v1/projects/widget/builds?commit=$(git rev-parse HEAD)&job=linux&branch=main"`,
		],
		[
			"Or add a webhook",
			"Give the project a section in the configuration file. In place of github: gitlab, gitea, jenkins or buildkite.",
			`${server}/hooks/github/widget`,
		],
	];
	return el(
		"div.welcome.stack",
		{},
		el("h1", {}, "Connect a CI job"),
		el(
			"p.quiet",
			{},
			"No build has arrived yet. This page changes by itself when the first one does.",
		),
		recipes.map(([heading, text, command]) =>
			el(
				"section.card",
				{},
				el("div.spread", {}, el("h2", {}, heading), copyButton("Copy", command)),
				el("p.quiet", {}, text),
				scroller("pre", heading, command),
			),
		),
	);
}

/** @param {Overview} overview */
function repairs({ project, repairs }) {
	if (!repairs.count) return el("p.quiet", {}, "No cause has been fixed on this branch lately.");
	/** @type {(label: string, value: string) => HTMLElement} */
	const figure = (label, value) => el("div", {}, el("dt", {}, label), el("dd", {}, value));
	const latest = repairs.latest.map(({ fingerprint, title, seconds }) =>
		el(
			"li",
			{},
			el("a", { href: causeAddress(project, fingerprint) }, prose(title)),
			el("span.quiet", {}, duration(seconds)),
		),
	);
	return [
		el(
			"dl.figures",
			{},
			figure("Median", duration(repairs.median_seconds)),
			figure("Longest", duration(repairs.longest_seconds)),
			figure("Fixed", String(repairs.count)),
		),
		el("ul.repairs", {}, latest),
	];
}

/** @param {Overview} overview */
function withoutCauses({ main_branch, state, waiting, unbuilt_head }) {
	if (state === "passing") return `Every job passes on ${main_branch}.`;
	if (state === "failing") return `Nothing else is open on ${main_branch}.`;
	if (unbuilt_head) return `No job has built the head of ${main_branch} yet.`;
	if (waiting.length) return waitingFor(waiting);
	return `No build of ${main_branch} has an outcome yet. The grid has the other branches.`;
}

/** @param {Overview} overview */
function healthBadge({ state, jobs, waiting }) {
	const counted = jobs.filter((job) => !job.allowed_failure);
	const failing = counted.filter((job) => job.state === "failing");
	if (state === "failing")
		return badge("failed", `${failing.length} of ${count(counted.length, "job")} failing`);
	if (state === "passing") return badge("passed", `${count(counted.length, "job")} passing`);
	if (state === "unknown") return false;
	return badge(
		"waiting",
		waiting.length ? `Waiting for ${count(waiting.length, "job")}` : undefined,
	);
}

/** @param {Overview} overview */
function causes(overview) {
	const { project, state, open, open_count } = overview;
	/** @param {Finding[]} findings */
	const list = (findings) =>
		findings.length > 0 &&
		el(
			"ul.findings",
			{},
			findings.map((each) => findingRow(project, each, traits(each.history))),
		);
	const loud = open.filter(({ history }) => !history.muted);
	const machine = loud.filter(({ history }) => history.standing === "machine");
	const code = loud.filter((each) => !machine.includes(each));
	const muted = open.filter((each) => !loud.includes(each));
	const green = state === "passing";
	return el(
		"div.stack",
		{},
		list(code),
		machine.length > 0 && [
			el("h3", {}, "Failures of the machine, not of the code"),
			list(machine),
		],
		muted.length > 0 && fold(count(muted.length, "muted cause"), list(muted)),
		open_count > open.length &&
			el("p.quiet", {}, `${open_count - open.length} more are in the grid.`),
		!code.length &&
			el(
				`p.calm.${green ? "good" : "neutral"}`,
				{},
				stateIcon(green ? "passed" : "waiting"),
				withoutCauses(overview),
			),
	);
}

/** @param {Overview} overview */
function projectSection(overview) {
	const { project, main_branch, head, jobs, trend, order } = overview;
	const jobLinks = jobs.map((each) => {
		const state = jobState(each);
		const name = [each.job, unseen(`: ${stateName(state)}`)];
		const link = el("a", { href: buildAddress(each.build) }, name);
		return el(`li.${stateTone(state)}`, { title: stateName(state) }, stateIcon(state), link);
	});
	return el(
		"section.project",
		{ "data-key": project },
		el(
			"div.spread",
			{},
			el(
				"div",
				{},
				el("div.badges", {}, el("h2", {}, project), healthBadge(overview)),
				facts(
					el("strong", {}, main_branch),
					head && [hashLink(project, head.hash), head.subject && ` ${head.subject}`],
					when(head?.time),
					order === "arrival" && "no repository, so in order of arrival",
				),
			),
			el(
				"a.button",
				{ href: gridAddress(project) },
				"Open the grid",
				unseen(` of ${project}`),
			),
		),
		el(
			"div.columns",
			{},
			causes(overview),
			el(
				"div.stack",
				{},
				jobs.length > 0 &&
					el(
						"div.card",
						{},
						el("h3", {}, `Jobs on ${main_branch}`),
						el("ul.targets", {}, jobLinks),
					),
				el(
					"div.card",
					{},
					el("h3", {}, `Failures in ${trend.days} days, on all branches`),
					chart(project, trend),
				),
				el("div.card", {}, el("h3", {}, "Time to fix"), repairs(overview)),
			),
		),
	);
}

/** @type {(overviews: Overview[], visit: import("../types.js").Visit) => import("../app.js").View} */
export function render(overviews, { session }) {
	if (!overviews.length) return { title: "Connect a CI job", content: welcome(session) };
	const broken = [...overviews].sort(
		(a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state),
	);
	return {
		title: "Overview",
		content: [el("h1.unseen", {}, "Overview"), broken.map(projectSection)],
	};
}
