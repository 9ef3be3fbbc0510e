// Helpers for the other files, which share one scope. Text only ever enters the page as text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(string | Node)} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} label
 * @param {() => void} action
 */
function makeButton(label, action) {
  const button = make("button", "", label);
  button.type = "button";
  button.onclick = action;
  return button;
}

/** @param {string} label */
function makeSearch(label) {
  const input = make("input", "");
  input.type = "search";
  input.placeholder = input.ariaLabel = label;
  return input;
}

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
function all(root, selector) {
  return /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
}

/**
 * one finds an element that the template always draws.
 * @param {ParentNode} root
 * @param {string} selector
 */
function one(root, selector) {
  const found = root.querySelector(selector);
  if (!(found instanceof HTMLElement)) throw new Error("the page has no " + selector);
  return found;
}

/**
 * dataOf reads the JSON that a block carries.
 * @param {ParentNode} root
 * @returns {unknown}
 */
function dataOf(root) {
  return JSON.parse(root.querySelector("script")?.textContent || "null");
}

/**
 * breakable lets a long name wrap after its punctuation, as pieces does in Go.
 * @param {string} name
 */
function breakable(name) {
  return name.split(/(?<=[/._:])(?=\p{L})/u).flatMap(piece => [piece, make("wbr", "")]);
}
