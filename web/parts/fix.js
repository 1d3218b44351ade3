import { el } from "../dom.js";
import { count } from "../format.js";
import {
	badge,
	facts,
	fold,
	prose,
	shortList,
	stateIcon,
	stateName,
	stateTone,
	unseen,
} from "./common.js";
import { dependencies } from "./dependencies.js";
import { diff, patchButtons } from "./patch.js";

/** @typedef {import("../types.js").Fix} Fix */

const PROOF_GROUPS = /** @type {const} */ ([
	["rebuilt", "Failed targets"],
	["dependents", "Dependents"],
	["reference", "Reference set"],
	["already_broken", "Broken by something else"],
]);

/** @type {(name: string, state: import("./common.js").State, outcome: string) => HTMLElement} */
const targetChip = (name, state, outcome) =>
	el(`li.${stateTone(state)}`, { title: outcome }, stateIcon(state), name, unseen(` ${outcome}`));

/**
 * Only a proven fix says that its targets build. Of any other we know just that they were tried.
 * @param {import("../types.js").Proof} proof
 * @param {boolean} proven
 */
function proofTargets(proof, proven) {
	const broken = new Set(proof.already_broken);
	/** @param {string} name */
	function chip(name) {
		if (broken.has(name)) return targetChip(name, "failed", "fails with and without the patch");
		return proven
			? targetChip(name, "passed", "builds with the patch")
			: targetChip(name, "unknown", "not shown to build");
	}
	const groups = PROOF_GROUPS.filter(([key]) => proof[key].length).map(([key, heading]) => [
		el("dt", {}, heading),
		el("dd", {}, shortList("ul.targets", proof[key].map(chip), 16)),
	]);
	const others = (proof.also ?? []).map(({ flags, why, built = [], already_broken = [] }) => {
		const chips = [
			...already_broken.map((name) =>
				targetChip(name, "failed", "fails with and without the patch"),
			),
			...built.map((name) => targetChip(name, "passed", "builds with the patch")),
		];
		const otherwise = why ? `Not counted: ${why}` : "The patch changes nothing there";
		return [
			el("dt", {}, "Also with ", el("code", {}, flags)),
			el("dd", {}, chips.length ? shortList("ul.targets", chips, 16) : otherwise),
		];
	});
	return el(
		"div.proof",
		{},
		el("h3", {}, "Proof"),
		facts(
			proven ? "Fails without the patch, builds with it" : "Tried with the patch",
			proof.configuration,
			`${proof.seconds.toFixed(1)} s`,
			proof.runner && `on the CI runner ${proof.runner}`,
		),
		el("dl", {}, groups, others),
	);
}

/** @param {string[]} [lines] */
export const evidence = (lines) =>
	lines &&
	el(
		"ul.evidence",
		{},
		lines.map((line) => el("li", {}, prose(line))),
	);

/** @param {Fix} fix */
export const fixHeadline = (fix) =>
	el(
		"p.fix-headline",
		{},
		fix.verdict && badge(fix.verdict, `${stateName(fix.verdict)} fix`),
		el("span", {}, prose(fix.summary)),
	);

/** @param {Fix} fix */
function checks({ checked, checked_in }) {
	const parts = [checked?.join(", "), checked_in && `also with ${checked_in.join(", ")}`];
	const line = parts.filter(Boolean).join("; ");
	return line ? el("p.quiet", {}, "Checked: ", prose(line)) : undefined;
}

/** @type {(fix: Fix, name: string) => HTMLElement} */
function fixInFull(fix, name) {
	const drawing =
		fix.edges && el("div", {}, el("h3", {}, "Dependencies"), dependencies(fix.edges));
	const grounds = [
		fix.proof && proofTargets(fix.proof, fix.verdict === "proven"),
		fix.evidence && el("div", {}, el("h3", {}, "Why this patch"), evidence(fix.evidence)),
	];
	return el(
		"div.fix",
		{},
		el("div.spread", {}, fixHeadline(fix), fix.patch && patchButtons(fix.patch, name)),
		fix.why &&
			el(
				"p.quiet",
				{},
				fix.verdict === "refuted" ? "Refuted: " : "Not proven: ",
				prose(fix.why),
			),
		fix.after &&
			el(
				"p.quiet",
				{},
				`It applies after the patch of ${count(fix.after.length, "other cause")}.`,
			),
		checks(fix),
		fix.patch && diff(fix.patch),
		(drawing || grounds.some(Boolean)) &&
			el("div.grounds", {}, el("div.stack", {}, grounds), drawing),
	);
}

/**
 * A cause's best fix, with its runners-up folded away, and the patches that were rejected.
 * @param {import("../types.js").Cause} cause
 */
export function fixes({ fixes = [], rejected, fingerprint }) {
	const [best, ...others] = fixes.map((fix, at) =>
		fixInFull(fix, `buildlens-${fingerprint.slice(0, 8)}${at ? `-${at + 1}` : ""}.patch`),
	);
	const rejections = rejected?.map(({ summary, why }) => `${summary}: ${why}`);
	return [
		best,
		others.length > 0 && fold(count(others.length, "other candidate"), others),
		rejections && el("div", {}, el("h3", {}, "Rejected patches"), evidence(rejections)),
	];
}
