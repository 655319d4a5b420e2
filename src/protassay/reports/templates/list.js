"use strict";
// The list that every page shares. `list.html.j2` has its markup.
// Text from models and from the user's files reaches a page only as text nodes.

// A browser takes minutes to lay out many more rows than this on paper.
const MAX_PRINTED = 10000;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function pageData(name) {
  return JSON.parse(document.getElementById(`${name}-data`).textContent);
}

function number(count) {
  return count.toLocaleString("en");
}

function counted(count, noun, plural = `${noun}s`) {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

function percent(share, decimals = 0) {
  return `${(100 * share).toFixed(decimals)}%`;
}

function evalue(value) {
  return value >= 0.001 || value === 0 ? `${Number(value.toPrecision(1))}` : value.toExponential(0);
}

// A row of a table. Each cell knows its heading, which a narrow page shows beside it.
function tableRow(headings, cells) {
  return element("tr", "", ...cells.map((children, at) => {
    const cell = element(at ? "td" : "th", "", element("div", "", ...children));
    cell.dataset.heading = headings[at];
    return cell;
  }));
}

// A row whose contents are made when it is first opened.
function expandable(line, contents) {
  const details = element("details", "", element("summary", "", ...line));
  details.addEventListener("toggle", () => details.append(...contents().filter(Boolean)), { once: true });
  return details;
}

// The words of a search, in lower case. What stands in double quotes is one word, and is meant literally.
function wordsOf(search) {
  return [...search.toLowerCase().matchAll(/["“”]([^"“”]*)["“”]?|[^\s"“”]+/g)]
    .map(([plain, quoted]) => ({ text: quoted ?? plain.replace(/^[,;]+|[,;]+$/g, ""), isQuoted: quoted !== undefined }))
    .filter((word) => word.text.trim());
}

// `select` gets the value of each control by its name, and returns the `rows` to list, an `entry` that makes a row's
// element, and perhaps `remarks` to show below the count.
class PagedList {
  constructor(name, { noun, total, pageSize, select }) {
    Object.assign(this, { noun, total, pageSize, select });
    for (const part of ["controls", "clear", "count", "remarks", "list", "rest", "more"]) {
      this[part] = document.getElementById(`${name}-${part}`);
    }
    this.inputs = [...this.controls.querySelectorAll("[name]")];
    this.defaults = this.choices();
    // A script that sets a menu may fire only one of the two.
    for (const event of ["input", "change"]) this.controls.addEventListener(event, () => this.refresh());
    this.clear.addEventListener("click", () => {
      this.choose({});
      this.inputs[0].focus();
    });
    this.more.addEventListener("click", () => this.showMore());
    this.list.addEventListener("toggle", () => this.remember(), true);
    addEventListener("hashchange", () => this.remember());
    addEventListener("beforeprint", () => this.show(MAX_PRINTED));
    addEventListener("afterprint", () => this.show(this.onScreen));
    this.restore(history.state ?? {});
  }

  choices() {
    return Object.fromEntries(this.inputs.map((input) => [input.name, input.value]));
  }

  // Set these controls, and put the others back.
  choose(choices) {
    for (const input of this.inputs) {
      input.value = choices[input.name] ?? this.defaults[input.name];
      // The file may have been written again since, with other menus.
      if (input.selectedIndex === -1) input.selectedIndex = 0;
    }
    this.refresh();
  }

  refresh() {
    const choices = this.choices();
    if (JSON.stringify(choices) === JSON.stringify(this.listed)) return;
    const { rows, entry, remarks = [] } = this.select(choices);
    Object.assign(this, { rows, entry, listed: choices, onScreen: this.pageSize });
    this.count.textContent = `${number(rows.length)} of ${counted(this.total, this.noun)}`;
    this.remarks.replaceChildren(...remarks);
    this.clear.hidden = JSON.stringify(choices) === JSON.stringify(this.defaults);
    this.list.replaceChildren();
    this.show(this.onScreen);
    this.remember();
  }

  show(count) {
    const shown = Math.min(count, this.rows.length);
    for (const extra of [...this.list.children].slice(shown)) extra.remove();
    this.list.append(...this.rows.slice(this.list.children.length, shown).map((row) => this.entry(row)));
    this.more.hidden = shown === this.rows.length;
    this.rest.textContent = this.more.hidden ? "" : `These are the first ${number(shown)} of ${number(this.rows.length)}.`;
  }

  showMore() {
    const first = this.onScreen;
    this.show(this.onScreen += this.pageSize);
    this.remember();
    const row = this.list.children[first];
    if (!row.querySelector("summary")) row.tabIndex = -1;
    (row.querySelector("summary") ?? row).focus();
  }

  // Browsers differ in which controls they restore after Back, and when. So they restore none, and the list does.
  remember() {
    const opened = [...this.list.children].flatMap((row, at) => (row.open ? [at] : []));
    try {
      history.replaceState({ choices: this.listed, onScreen: this.onScreen, opened }, "");
    } catch {
      // Refused after very many changes in a few seconds, and in some previews. Only Back is the poorer.
    }
  }

  restore({ choices = {}, onScreen = this.pageSize, opened = [] }) {
    this.choose(choices);
    this.show(this.onScreen = onScreen);
    for (const at of opened) this.list.children[at]?.setAttribute("open", "");
    this.remember();
  }
}
