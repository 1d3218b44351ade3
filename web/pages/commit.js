import { buildAddress } from "../addresses.js";
import { get } from "../api.js";
import { el } from "../dom.js";
import { count, shortHash } from "../format.js";
import { badge, card, crumbs, facts, hashLink, shortList, table, when } from "../parts/common.js";
import { findingRow, standing } from "../parts/history.js";
import { waitingFor } from "../parts/status.js";

/**
 * @typedef {object} CommitFacts
 * @property {import("../types.js").Commit} commit
 * @property {string[]} parents
 * @property {import("../types.js").Run[]} runs
 * @property {import("../types.js").Finding[]} causes
 * @property {number} cause_count
 * @typedef {CommitFacts & import("../types.js").BranchState} CommitView
 */

/** @param {CommitView} view */
function withoutCauses({ runs, state, waiting }) {
	if (!runs.length) return "This commit has no build.";
	if (state === "passing") return "Every job passed at this commit.";
	if (waiting.length) return waitingFor(waiting);
	return "No cause has been found in its builds.";
}

/** @param {import("../types.js").Visit} visit */
export const load = ({ names: [project, hash] }) => get(["projects", project, "commits", hash]);

/** @type {(view: CommitView, visit: import("../types.js").Visit) => import("../app.js").View} */
export function render(view, { names: [project] }) {
	const { commit, parents, runs, causes, cause_count, state } = view;
	const title = commit.subject || `Commit ${shortHash(commit.hash)}`;
	const green = runs.length > 0 && state === "passing";
	const rows = runs.map((run) => [
		el("a", { href: buildAddress(run.build) }, run.job),
		badge(run.status),
		when(run.time),
	]);
	const files = commit.files?.map((file) => el("li", {}, el("code", {}, file)));
	const content = el(
		"div.stack",
		{},
		el(
			"div",
			{},
			crumbs(project, shortHash(commit.hash)),
			el("h1", {}, title),
			facts(
				el("code", {}, commit.hash),
				commit.author,
				when(commit.time),
				...parents.map((hash) => ["parent ", hashLink(project, hash)]),
			),
		),
		el(
			"div.columns",
			{},
			el(
				"section.stack",
				{},
				el("h2.unseen", {}, "Causes"),
				causes.length
					? el(
							"ul.findings",
							{},
							causes.map((each) => findingRow(project, each, standing(each.history))),
						)
					: el(`p.calm.${green ? "good" : "neutral"}`, {}, withoutCauses(view)),
				cause_count > causes.length &&
					el("p.quiet", {}, `${cause_count - causes.length} more are in its builds.`),
			),
			el(
				"div.stack",
				{},
				runs.length > 0 && card("Builds", table(["Job", "Outcome", "When"], rows)),
				files &&
					card(
						`${count(files.length, "file")} changed`,
						shortList("ul.symbols", files, 12),
					),
			),
		),
	);
	return { title, content };
}
