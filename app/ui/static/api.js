// Requests to the server.

import { make } from "./dom.js";
import { keep, lasting } from "./storage.js";

/** @typedef {(address: URL, options: RequestInit) => Promise<Response>} Send */

export class Refused extends Error {}
// An edit that meets one of these is kept: it can be saved after a login, or once the server is back.
export class Unreachable extends Error {}
export class LoggedOut extends Unreachable {}
export class Replaced extends Unreachable {}

/** @type {Record<number, typeof Unreachable>} */
const FAILURES = { 401: LoggedOut, 409: Replaced, 502: Unreachable, 503: Unreachable, 504: Unreachable };

// `project` is the one that this page shows, once that is known. `heard` is told of each answer: its failure, or null.
/** @type {{project: string, heard: (failure: Error | null) => void}} */
export const server = { project: "", heard: () => {} };

export const randomName = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

// In a demo, this secret is all that says whose scratch project a request is for.
export const visitor = lasting["crossview:visitor"] ?? randomName() + randomName();
keep(lasting, "crossview:visitor", visitor);

/** @param {string} name */
const routeTo = (name) => new URL(`../api/${name}`, import.meta.url);

// For a picture or a link, which cannot carry the header that names the project.
/** @param {string} name @param {Record<string, string>} fields */
export const addressOfFile = (name, fields) =>
  routeTo(`${name}?${new URLSearchParams({ ...fields, project: server.project })}`).href;

/** @param {string} name @param {object} body @param {AbortSignal} [signal] @param {Send} send */
async function request(name, body = {}, signal = undefined, send = fetch) {
  const json = !(body instanceof FormData);
  let response;
  try {
    response = await send(routeTo(name), {
      method: "POST",
      headers: {
        "X-Visitor": visitor,
        "X-Project": encodeURIComponent(server.project),
        ...(json ? { "Content-Type": "application/json" } : {}),
      },
      body: json ? JSON.stringify(body) : body,
      signal,
    });
    if (response.ok) {
      server.heard(null);
      return { headers: response.headers, bytes: await response.arrayBuffer() };
    }
  } catch {
    throw new Unreachable("The server does not answer.");
  }
  const { error, detail } = await response.json().catch(() => ({}));
  const Failure = FAILURES[response.status] ?? Refused;
  const failure = new Failure(
    error ?? detail ?? `The server failed (${response.status}). Its terminal has the details.`,
  );
  server.heard(failure);
  throw failure;
}

/** @param {AllowSharedBufferSource} bytes */
const parse = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

/**
 * @template {keyof Routes} R
 * @param {R} route
 * @param {Routes[R][0]} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Routes[R][1]>}
 */
export async function post(route, body, signal) {
  return parse((await request(route, body, signal)).bytes);
}

/**
 * @template {keyof PictureRoutes} R
 * @param {R} route
 * @param {PictureRoutes[R][0]} body
 * @returns {Promise<PictureRoutes[R][1] & Bitmaps>}
 */
export async function fetchPictures(route, body) {
  const { bytes } = await request(route, body);
  let at = 4 + new DataView(bytes).getUint32(0, true);
  /** @type {PictureRoutes[R][1] & {pictures: [view: number | Side, length: number][]}} */
  const moment = parse(new Uint8Array(bytes, 4, at - 4));
  const decoding = moment.pictures.map(async ([view, length]) => {
    const jpeg = new Blob([new Uint8Array(bytes, at, length)], { type: "image/jpeg" });
    at += length;
    return /** @type {const} */ ([view, await createImageBitmap(jpeg)]);
  });
  return { ...moment, pictures: new Map(await Promise.all(decoding)) };
}

/** @param {string} name @param {object} body */
export const fetchBlob = async (name, body) => new Blob([(await request(name, body)).bytes]);

// Saves the answer as a file, and returns the lines that say what it holds and what it leaves out.
/** @param {string} name @param {object} body */
export async function download(name, body) {
  const { headers, bytes } = await request(name, body);
  /** @param {string} name */
  const header = (name) => decodeURIComponent(headers.get(name) ?? "");
  const link = make("a", { href: URL.createObjectURL(new Blob([bytes])), download: header("X-Name") });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return header("X-Summary").split("\n").filter(Boolean);
}

const UPLOADS_AT_ONCE = 200;

// Sends any number of files through Gradio's route, and returns what the server calls them.
/** @param {File[]} files @param {(share: number) => void} progress @param {AbortSignal} [signal] */
export async function upload(files, progress = () => {}, signal = undefined) {
  /** @type {string[]} */
  const names = [];
  for (let first = 0; first < files.length; first += UPLOADS_AT_ONCE) {
    const body = new FormData();
    for (const file of files.slice(first, first + UPLOADS_AT_ONCE)) body.append("files", file, file.name);
    const part = Math.min(UPLOADS_AT_ONCE, files.length - first);
    const send = reporting((share) => progress((first + share * part) / files.length));
    names.push(...parse((await request("../../gradio_api/upload", body, signal, send)).bytes));
  }
  return names;
}

// `fetch` cannot tell how much of a body has gone.
/** @param {(share: number) => void} progress @returns {Send} */
function reporting(progress) {
  return (address, { headers = {}, body, signal }) =>
    new Promise((resolve, reject) => {
      const sending = new XMLHttpRequest();
      sending.open("POST", address);
      for (const [name, value] of Object.entries(headers)) sending.setRequestHeader(name, value);
      sending.upload.onprogress = ({ loaded, total }) => progress(loaded / total);
      sending.onload = () => resolve(new Response(sending.response, { status: sending.status }));
      sending.onerror = sending.onabort = reject;
      signal?.addEventListener("abort", () => sending.abort());
      sending.send(/** @type {FormData} */ (body));
    });
}

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
