// Requests to the server.

import { lasting } from "./storage.js";

export class Refused extends Error {}
// An edit that meets one of these is kept: it can be saved after a login, or once the server is back.
export class Unreachable extends Error {}
export class LoggedOut extends Unreachable {}
export class Replaced extends Unreachable {}

const FAILURES = { 401: LoggedOut, 409: Replaced, 502: Unreachable, 503: Unreachable, 504: Unreachable };

// `project` is the one that this page shows, once that is known. `heard` is told of each answer: its failure, or null.
export const server = { project: "", heard: () => {} };

export const randomName = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");

// In a demo, this secret is all that says whose scratch project a request is for.
export const visitor = (lasting["crossview:visitor"] ??= randomName() + randomName());

async function request(name, body = {}, signal = undefined) {
  const json = !(body instanceof FormData);
  let response;
  try {
    response = await fetch(new URL(`../api/${name}`, import.meta.url), {
      method: "POST",
      headers: { "X-Visitor": visitor, "X-Project": encodeURIComponent(server.project), ...(json ? { "Content-Type": "application/json" } : {}) },
      body: json ? JSON.stringify(body) : body,
      signal,
    });
    if (response.ok) server.heard(null);
    if (response.ok) return { headers: response.headers, bytes: await response.arrayBuffer() };
  } catch {
    throw new Unreachable("The server does not answer.");
  }
  const { error, detail } = await response.json().catch(() => ({}));
  const Failure = FAILURES[response.status] ?? Refused;
  const failure = new Failure(error ?? detail ?? `The server failed (${response.status}). Its terminal has the details.`);
  server.heard(failure);
  throw failure;
}

const parse = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

export const post = async (name, body, signal) => parse((await request(name, body, signal)).bytes);

export async function fetchPictures(name, wish) {
  const { bytes } = await request(name, wish);
  let at = 4 + new DataView(bytes).getUint32(0, true);
  const moment = parse(new Uint8Array(bytes, 4, at - 4));
  const decoding = moment.pictures.map(async ([view, length]) => {
    const jpeg = new Blob([new Uint8Array(bytes, (at += length) - length, length)], { type: "image/jpeg" });
    return [view, await createImageBitmap(jpeg)];
  });
  return { ...moment, pictures: new Map(await Promise.all(decoding)) };
}

export const fetchBlob = async (name, body) => new Blob([(await request(name, body)).bytes]);

// Saves the answer as a file, and returns the lines that say what it holds and what it leaves out.
export async function download(name, body) {
  const { headers, bytes } = await request(name, body);
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(new Blob([bytes])), download: decodeURIComponent(headers.get("X-Name")) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return decodeURIComponent(headers.get("X-Summary")).split("\n").filter(Boolean);
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
