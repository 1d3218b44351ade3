import { TOP } from "../addresses.js";
import { explain, send } from "../api.js";
import { el, takeForm } from "../dom.js";

/**
 * Anyone can write a link to this page, so `next` may lead nowhere but into the dashboard.
 * @param {string} [next]
 */
function leave(next = "/") {
	const target = new URL(next.startsWith("/") ? `.${next}` : ".", TOP).href;
	location.replace(target.startsWith(TOP.href) ? target + location.hash : TOP);
}

/** @param {import("../types.js").Visit} visit */
export async function load({ session, query }) {
	// A link from another site arrives without the cookie, although the user is signed in.
	if (session.signed_in || session.may_write) leave(query.next);
}

/** @type {import("../app.js").Page["render"]} */
export function render(_data, { query }) {
	/** @param {SubmitEvent} event */
	async function onsubmit(event) {
		const token = takeForm(event).token?.trim();
		try {
			await send("POST", ["session"], { token });
			leave(query.next);
		} catch (error) {
			document.getElementById("refusal")?.replaceChildren(explain(error));
		}
	}
	const field = {
		name: "token",
		type: "password",
		autocomplete: "current-password",
		required: true,
		autofocus: true,
	};
	const content = el(
		"form.card.alone",
		{ onsubmit },
		el("h1", {}, "Sign in"),
		el(
			"p.quiet",
			{},
			"Use the read token to look around. To make changes, use the service's own token: its ",
			el("code", {}, "BUILDLENS_TOKEN"),
			", or the text of its ",
			el("code", {}, "token-file"),
			".",
		),
		el("label", {}, "Token", el("input", field)),
		el("p.refusal", { id: "refusal", role: "alert" }),
		el("button.primary", {}, "Sign in"),
	);
	return { title: "Sign in", content };
}
