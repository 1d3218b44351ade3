// Words for what the service says of a branch and its jobs. No page works that out for itself.
const MOST_JOBS_NAMED = 5;

/**
 * @param {import("../types.js").JobState} job
 * @returns {import("./common.js").State}
 */
export function jobState({ state, status, allowed_failure }) {
	if (state === "failing") return allowed_failure ? "allowed" : "failed";
	if (state === "passing") return "passed";
	return status === "pending" || status === "unknown" ? status : "waiting";
}

/** @param {string[]} jobs */
export function waitingFor(jobs) {
	const named = jobs.slice(0, MOST_JOBS_NAMED).join(", ");
	const more = jobs.length - MOST_JOBS_NAMED;
	return `No failure so far. Waiting for ${named}${more > 0 ? ` and ${more} more` : ""}.`;
}
