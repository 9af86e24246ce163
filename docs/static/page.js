// What a narrow screen needs: pictures that enlarge, cues to scroll, and drawers that close.
"use strict";

const LEGIBLE_SCALE = 0.65; // below this, the 10-point text of a plot is under 9 px

// Tapping a shrunken picture, or the button under it, shows it at full size in a strip that scrolls.
function makeEnlargeable(picture) {
  const strip = element("div", { className: "picture-strip" });
  const button = element("button", { type: "button", className: "enlarge", hidden: true });
  picture.replaceWith(strip);
  strip.append(picture);
  strip.after(button);

  const update = () => {
    const enlarged = strip.classList.contains("enlarged");
    button.hidden = !enlarged && strip.clientWidth >= LEGIBLE_SCALE * picture.naturalWidth;
    button.textContent = enlarged ? "Shrink (or swipe to see the rest)" : "Enlarge";
  };
  button.onclick = () => {
    strip.classList.toggle("enlarged");
    update();
  };
  picture.onclick = ({ offsetX }) => {
    if (button.hidden) return;
    const across = offsetX / picture.width;
    button.click();
    strip.scrollLeft = across * picture.width - strip.clientWidth / 2; // centre what was tapped
  };
  picture.addEventListener("load", update);
  new ResizeObserver(update).observe(strip);
}

// The style sheet puts a cue under each formula or table that is wider than its box.
function markWideBoxes() {
  const boxes = "div.math, .output.text_html, .pst-scrollable-table-container";
  for (const box of document.querySelectorAll(boxes)) {
    box.classList.toggle("too-wide", box.scrollWidth > box.clientWidth + 1);
  }
  for (const inline of document.querySelectorAll("article p span.math.notranslate")) {
    const width = inline.querySelector("nobr > span")?.offsetWidth;
    inline.classList.toggle("too-wide", width > inline.closest("p").clientWidth);
  }
}

document.querySelectorAll("article img").forEach(makeEnlargeable);

// The page changes size when its formulas are typeset, a solution unfolds or the phone turns.
new ResizeObserver(markWideBoxes).observe(document.querySelector("main"));
window.addEventListener("load", () => window.MathJax?.Hub.Queue(markWideBoxes));

// The theme leaves a drawer open over the section that was chosen in it.
document.addEventListener("click", ({ target }) => target.closest("a")?.closest("dialog")?.close());
