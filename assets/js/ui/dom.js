// Building elements. Children are nodes or text, never markup, so a visitor's text stays text.

/** @import { Child } from "../types.js" */

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {Element} Target
 * @param {Target} element
 * @param {Attributes} attributes Functions become listeners, and false, null and undefined are skipped.
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== null && value !== undefined)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  return element;
}

/** @type {(children: Child[]) => (Node | string)[]} */
const flat = (children) =>
  children.flatMap((child) => {
    if (Array.isArray(child)) return flat(child);
    if (child === false || child === null || child === undefined) return [];
    return typeof child === "number" ? String(child) : child;
  });

/**
 * Replace an element's children. Lists are flattened, and false, null and undefined are skipped.
 * @template {Element} Target
 * @param {Target} element
 * @param {Child[]} children
 */
export function put(element, ...children) {
  element.replaceChildren(...flat(children));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return put(set(document.createElement(tag), attributes), children);
}

/**
 * An SVG element.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function s(tag, attributes = {}, ...children) {
  return put(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);
}

/**
 * Run `action` once calls have paused.
 * @template {unknown[]} Arguments
 * @param {(...values: Arguments) => void} action
 * @param {number} delay
 */
export function debounce(action, delay) {
  let timer = 0;
  return (/** @type {Arguments} */ ...values) => {
    clearTimeout(timer);
    timer = window.setTimeout(() => action(...values), delay);
  };
}

/**
 * @param {string} href
 * @param {string} name
 */
export function download(href, name = "") {
  h("a", { href, download: name }).click();
}
