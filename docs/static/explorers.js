// Turns each explorer's still into controls over the frames that scripts/site_frames.py drew.
"use strict";

const PLAY_MILLISECONDS = 600; // the steps are coarse, so each needs a moment

// A slider or a menu. Either way, its value is a place in the control's labels.
function inputFor({ name, labels, start, slider }) {
  const input = slider
    ? element("input", { type: "range", min: 0, max: labels.length - 1 })
    : element("select", {}, ...labels.map((label, place) => new Option(label, place)));
  return Object.assign(input, { value: start, ariaLabel: name });
}

function labelled(input, { name, labels, slider }) {
  const value = element("b", {});
  if (slider) {
    const show = () => (value.textContent = input.ariaValueText = labels[input.value]);
    input.addEventListener("input", show);
    show();
  }
  return element("label", {}, element("span", {}, `${name} `, value), input);
}

// A button that takes a slider once through all its values.
function player(slider) {
  const button = element("button", { type: "button" }, "Play");
  let timer = null;
  const moveTo = (place) => {
    slider.value = place;
    slider.dispatchEvent(new Event("input"));
  };
  const stop = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  };
  const step = () => (slider.value === slider.max ? stop() : moveTo(slider.valueAsNumber + 1));
  button.onclick = () => {
    if (timer) return stop();
    moveTo(slider.value === slider.max ? 0 : slider.valueAsNumber + 1);
    timer = setInterval(step, PLAY_MILLISECONDS);
    button.textContent = "Pause";
  };
  return button;
}

function explorer({ title, alt, size, controls, button, presses, captions, folder }) {
  const inputs = controls.map(inputFor);
  let pressed = 0;

  // A frame's number has a digit for each control, and a last one for the presses of the button.
  const bases = [...controls.map((control) => control.labels.length), presses + 1];
  const digits = () => [...inputs.map((input) => Number(input.value)), pressed];
  const frameAt = (places) => places.reduce((frame, place, k) => frame * bases[k] + place, 0);
  const address = (frame) => `${folder}/${frame}.webp`;

  const [width, height] = size;
  const picture = element("img", { alt, width, height, loading: "lazy" });
  const caption = element("p", { className: "explorer-caption", ariaLive: "polite" });
  // The caption waits for its picture, so that the two always agree.
  picture.onload = () => (caption.textContent = captions[frameAt(digits())]);
  picture.onerror = () => (caption.textContent = "This picture could not be loaded.");
  const show = () => (picture.src = address(frameAt(digits())));

  // Only once a control is in use do we fetch the frames one step from the present one.
  const fetchNeighbours = (k) => {
    for (const step of [1, -1]) {
      const places = digits();
      places[k] += step;
      if (places[k] >= 0 && places[k] < bases[k]) new Image().src = address(frameAt(places));
    }
  };
  const follow = (control, event, k) => {
    control.addEventListener(event, show);
    for (const use of [event, "focus", "pointerenter"]) {
      control.addEventListener(use, () => fetchNeighbours(k));
    }
  };

  const panel = element("div", { className: "explorer-controls" });
  inputs.forEach((input, k) => {
    panel.append(labelled(input, controls[k]));
    follow(input, "input", k);
  });
  panel.append(...inputs.filter((_, k) => controls[k].plays).map(player));
  if (button) {
    const again = element("button", { type: "button" }, button);
    again.onclick = () => {
      pressed = (pressed + 1) % (presses + 1);
      again.textContent = presses > 1 && pressed === presses ? "Start again" : button;
    };
    follow(again, "click", inputs.length);
    panel.append(again);
  }
  const note = element(
    "p",
    { className: "explorer-note" },
    "These pictures were drawn in advance. The notebook has finer steps and fresh data.",
  );
  caption.textContent = captions[frameAt(digits())];
  show();
  const group = { className: "explorer mathjax_ignore tex2jax_ignore", role: "group" };
  return element("div", { ...group, ariaLabel: title }, panel, picture, caption, note);
}

for (const listing of document.querySelectorAll("script.explorer-frames")) {
  const still = listing.previousElementSibling.querySelector(".cell_output");
  listing.replaceWith(explorer(JSON.parse(listing.textContent)));
  still.remove();
}
