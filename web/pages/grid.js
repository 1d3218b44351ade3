import { buildAddress, causeAddress, go, gridAddress } from "../addresses.js";
import { get } from "../api.js";
import { el, takeForm } from "../dom.js";
import { shortHash } from "../format.js";
import {
	card,
	crumbs,
	facts,
	hashLink,
	prose,
	scroller,
	stateIcon,
	stateName,
	tag,
	unseen,
	when,
} from "../parts/common.js";
import { jobState } from "../parts/status.js";

/**
 * @typedef {import("../types.js").JobState} JobState
 * @typedef {{commit: import("../types.js").Commit, branch?: string, cells: JobState[]}} Row
 * @typedef {{title: string, kind: string, machine?: boolean}} Label
 * @typedef {Label & {letter: string, hue: string}} Mark
 * @typedef {object} Grid
 * @property {string} main_branch
 * @property {string[]} branches
 * @property {"ancestry" | "arrival"} order
 * @property {Row[]} rows
 * @property {Record<string, Label>} causes
 * @property {string} [next]
 */

const HUES = 6;
// With more jobs their names stand upright, and the list of causes goes below the grid.
const FEW_JOBS = 6;
const MOST_LANES = 3;
const EVERY_BRANCH = "*";
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** @param {import("../types.js").Visit} visit */
export const load = ({ names: [project], query: { branch, cursor } }) =>
	get(["projects", project, "grid"], { branch, cursor });

/** @type {(at: number) => string} A to Z, then AA */
const letter = (at) =>
	(at >= 26 ? letter(Math.floor(at / 26) - 1) : "") + String.fromCharCode(65 + (at % 26));

/**
 * Letters are dealt from the oldest commit on, so a new cause takes none from an older one.
 * @param {Grid} grid
 */
function dealMarks({ rows, causes }) {
	const oldestFirst = new Set(
		rows
			.flatMap((row) => row.cells.flatMap((cell) => [...(cell.causes ?? [])].reverse()))
			.reverse(),
	);
	/** @type {Map<string, Mark>} */
	const marks = new Map();
	let hues = 0;
	for (const fingerprint of oldestFirst) {
		const cause = causes[fingerprint];
		marks.set(fingerprint, {
			...cause,
			letter: letter(marks.size),
			hue: cause.machine ? "machine" : `hue-${hues++ % HUES}`,
		});
	}
	return marks;
}

/** @param {Mark} mark */
const markOf = (mark) => el(`span.mark.${mark.hue}`, { "aria-hidden": "true" }, mark.letter);

/**
 * Gives each cause of a job a lane of the column, which it keeps for as long as it lasts.
 * @param {(JobState | undefined)[]} column newest first
 * @returns {string[][]} for each row the fingerprints by lane, with "" where a lane is free
 */
function dealLanes(column) {
	/** @type {string[]} */
	let lanes = [];
	const rows = [...column].reverse().map((run) => {
		const causes = run?.causes ?? [];
		if (!causes.length && run?.state !== "passing") return [];
		lanes = lanes.map((cause) => (causes.includes(cause) ? cause : ""));
		for (const cause of causes.filter((each) => !lanes.includes(each))) {
			const lane = [...lanes, ""].indexOf("");
			if (lane < MOST_LANES) lanes[lane] = cause;
		}
		return lanes;
	});
	const width = Math.max(1, lanes.length);
	return rows.reverse().map((row) => Array.from({ length: width }, (_, lane) => row[lane] ?? ""));
}

/** @type {(run: JobState | undefined, lanes: string[], marks: Map<string, Mark>, place: string) => HTMLElement} */
function cell(run, lanes, marks, place) {
	/** @param {Element} sign */
	const inFirstLane = (sign) => lanes.map((_, lane) => el("span.lane", {}, lane === 0 && sign));
	if (!run)
		return el(
			"td",
			{},
			el(
				"span.cell",
				{ title: "Not run" },
				inFirstLane(el("span.not-run", {}, unseen("Not run"))),
			),
		);
	const causes = (run.causes ?? []).flatMap((fingerprint) => marks.get(fingerprint) ?? []);
	const { flaky } = run;
	const state = flaky ? "failed" : jobState(run);
	const named = causes.map((mark) => `${mark.letter}: ${mark.title}`);
	const title = [place, stateName(state), ...named, flaky && "It also passed"]
		.filter(Boolean)
		.join(". ");
	const slots = lanes.map((fingerprint) => {
		const mark = marks.get(fingerprint);
		return mark ? el(`span.lane.${mark.hue}`, {}, markOf(mark)) : el("span.lane");
	});
	const more = causes.length - lanes.filter(Boolean).length;
	return el(
		"td",
		{},
		el(
			`a.cell.${state}`,
			{ href: buildAddress(run.build), title, "aria-label": title },
			causes.length ? slots : inFirstLane(stateIcon(state)),
			(flaky || more > 0) && el("span.aside", {}, flaky ? stateIcon("flaky") : `+${more}`),
		),
	);
}

/** @param {KeyboardEvent} event */
function moveByArrow(event) {
	const from = event.target instanceof Element ? event.target.closest("td, th") : null;
	if (!(event.key in ARROWS) || event.altKey || !(from instanceof HTMLTableCellElement)) return;
	event.preventDefault();
	const [down, right] = ARROWS[event.key];
	const { rows } = /** @type {HTMLTableElement} */ (event.currentTarget);
	let [y, x] = [/** @type {HTMLTableRowElement} */ (from.parentNode).rowIndex, from.cellIndex];
	while (rows[(y += down)]?.cells[(x += right)]) {
		const link = rows[y].cells[x].querySelector("a");
		if (link) return link.focus();
	}
}

/** @param {Row[]} rows */
const jobsOf = (rows) =>
	[...new Set(rows.flatMap((row) => row.cells.map((cell) => cell.job)))].sort();

/** @type {(project: string, rows: Row[], marks: Map<string, Mark>) => HTMLElement} */
function gridTable(project, rows, marks) {
	const jobs = jobsOf(rows);
	const columns = jobs.map((job) => {
		const runs = rows.map((row) => row.cells.find((each) => each.job === job));
		return dealLanes(runs).map((lanes, at) =>
			cell(runs[at], lanes, marks, `${job} at ${shortHash(rows[at].commit.hash)}`),
		);
	});
	const body = rows.map(({ commit, branch }, at) =>
		el(
			"tr",
			{ "data-key": commit.hash },
			el(
				"th",
				{ scope: "row" },
				el(
					"div.commit",
					{},
					hashLink(project, commit.hash),
					branch && tag(branch),
					el("span.subject", { title: commit.subject }, commit.subject),
					el(
						"span.quiet.byline",
						{},
						el("span.author", {}, commit.author),
						when(commit.time),
					),
				),
			),
			columns.map((column) => column[at]),
		),
	);
	const headings = jobs.map((job) => el("th", { scope: "col", title: job }, el("span", {}, job)));
	return el(
		`table.grid${jobs.length > FEW_JOBS ? ".wide" : ""}`,
		{ onkeydown: moveByArrow },
		el("thead", {}, el("tr", {}, el("th", { scope: "col" }, "Commit"), headings)),
		el("tbody", {}, body),
	);
}

/** @type {(project: string, marks: Map<string, Mark>) => HTMLElement} */
const legend = (project, marks) =>
	el(
		"ul.legend",
		{},
		[...marks]
			.reverse()
			.map(([fingerprint, mark]) =>
				el(
					"li",
					{},
					markOf(mark),
					el(
						"span",
						{},
						unseen(`${mark.letter}: `),
						el("a", { href: causeAddress(project, fingerprint) }, prose(mark.title)),
					),
				),
			),
	);

const key = () =>
	el(
		"p.key.quiet.small",
		{},
		/** @type {const} */ (["passed", "waiting", "unknown", "flaky"]).map((state) =>
			el(`span.cell.${state}`, {}, stateIcon(state), stateName(state)),
		),
		el("span.cell", {}, el("span.mark.machine"), "Machine failure"),
		el("span.cell", {}, el("span.not-run"), "Not run"),
		el("span.keys", {}, "The arrow keys move between cells."),
	);

/** @param {string} branch */
const branchName = (branch) => (branch === EVERY_BRANCH ? "All branches" : branch);

/** @type {(project: string, grid: Grid, branch: string) => HTMLElement} */
function branchPicker(project, { main_branch, branches }, branch) {
	const options = [...new Set([main_branch, EVERY_BRANCH, ...branches, branch])].map((name) =>
		el(
			"option",
			{ value: name, selected: name === branch, "data-key": name },
			branchName(name),
		),
	);
	return el(
		"form.actions",
		{ onsubmit: (event) => go(gridAddress(project, takeForm(event))) },
		el("select", { name: "branch", "aria-label": "Branch" }, options),
		el("button", {}, "Show"),
	);
}

/** @type {(project: string, grid: Grid, query: Record<string, string>, marks: Map<string, Mark>) => HTMLElement} */
function board(project, { rows, next }, { branch, cursor }, marks) {
	/** @type {(label: string, query: import("../addresses.js").Query) => HTMLElement} */
	const link = (label, query) => el("a.button", { href: gridAddress(project, query) }, label);
	if (!rows.length)
		return el(
			"p.calm.neutral",
			{},
			"No build of this branch is stored.",
			link("Show all branches", { branch: EVERY_BRANCH }),
		);
	return el(
		"div.stack",
		{},
		el(
			"div.card.flush",
			{},
			scroller("div", "Commits and jobs", gridTable(project, rows, marks)),
			key(),
		),
		(cursor || next) &&
			el(
				"div.actions",
				{},
				cursor && link("Newest commits", { branch }),
				next && link("Older commits", { branch, cursor: next }),
			),
	);
}

/** @type {(grid: Grid, visit: import("../types.js").Visit) => import("../app.js").View} */
export function render(grid, { names: [project], query }) {
	const branch = query.branch || grid.main_branch;
	const marks = dealMarks(grid);
	const order =
		grid.order === "ancestry" ? "newest commit first" : "in the order in which builds arrived";
	const heading = el(
		"div",
		{},
		el("h1", {}, project),
		facts(el("strong", {}, branchName(branch)), order),
	);
	const beside = marks.size > 0 && jobsOf(grid.rows).length <= FEW_JOBS;
	const content = el(
		"div.stack",
		{},
		el(
			"div",
			{},
			crumbs(project),
			el("div.spread", {}, heading, branchPicker(project, grid, branch)),
		),
		el(
			beside ? "div.columns.board" : "div.stack",
			{},
			board(project, grid, query, marks),
			marks.size > 0 && card("Causes", legend(project, marks)),
		),
	);
	return { title: project, content };
}
