// Sphinx quotes a page's raw text in a search result. We quote a paragraph, with its formulas set.
"use strict";

const EXCERPT_CHARACTERS = 240; // as in Sphinx's own results

// The first paragraph that has one of the words outside its formulas, or else the first of all.
function matchingParagraph(section, words) {
  const paragraphs = [...section.querySelectorAll("p, pre")].filter((p) => !p.closest("details"));
  const hasWord = (text) => words.some((word) => text.toLowerCase().includes(word));
  const matches = (paragraph) => piecesOf(paragraph).some((piece) => hasWord(piece.word ?? ""));
  return paragraphs.find(matches) ?? paragraphs[0];
}

// A paragraph as words and whole formulas, so that an excerpt never cuts a formula.
function piecesOf(node) {
  if (node.classList?.contains("math")) return [{ formula: node.textContent }];
  if (node.nodeType !== Node.TEXT_NODE) return [...node.childNodes].flatMap(piecesOf);
  return node.textContent.split(/(?<=\s)/).map((word) => ({ word }));
}

function excerpt(html, keywords, anchor) {
  const article = new DOMParser().parseFromString(html, "text/html").querySelector("article");
  const section = (anchor && article.querySelector(anchor)) || article.querySelector("section");
  const words = [...keywords].map((word) => word.toLowerCase());
  const paragraph = matchingParagraph(section, words);
  const pieces = paragraph ? piecesOf(paragraph) : [];
  const hit = pieces.findIndex(({ word }) => words.some((w) => word?.toLowerCase().includes(w)));
  const first = Math.max(hit - 12, 0); // a dozen words of lead-in

  const summary = element("p", { className: "context" }, first ? "… " : "");
  for (const { word, formula } of pieces.slice(first)) {
    if (summary.textContent.length > EXCERPT_CHARACTERS) {
      summary.append("…");
      break;
    }
    summary.append(word ?? formulaNode(formula));
  }
  summary.normalize();
  setTimeout(() => window.MathJax?.Hub.Queue(["Typeset", MathJax.Hub, summary]));
  return summary;
}

// MathJax reads this kind of element. Sphinx's highlighting of the words must not enter it.
function formulaNode(delimited) {
  const source = element("script", { type: "math/tex" }, delimited.trim().slice(2, -2));
  return element("span", { className: "nohighlight" }, source);
}

if (typeof Search !== "undefined") Search.makeSearchSummary = excerpt;
