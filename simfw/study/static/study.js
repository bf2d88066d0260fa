// Keys, ranking by tapping, and crisp pixels. The forms also work without this file.
"use strict";

const DOUBLE_CLICK_MS = 500;
const root = document.documentElement;
const all = (selector) => [...document.querySelectorAll(selector)];

// The next page comes sooner than a double click's second half, which must not answer it unseen.
root.classList.add("waiting");
const settled = new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK_MS));
addEventListener("submit", (event) => root.classList.contains("waiting") && event.preventDefault(), true);
addEventListener("pageshow", (event) => event.persisted && location.reload());

addEventListener("load", async () => {
  if (all("img").some((image) => !image.naturalWidth)) {
    document.querySelector("form .notice").hidden = false;
    return;
  }
  if (!document.querySelector(".fields")) await settled;
  root.classList.remove("waiting");
});

// A whole number of screen pixels per image pixel, the same for every image on the page.
function fitImages() {
  const side = (image, name) => Number(image.getAttribute(name));
  const widest = Math.max(...all("img").map((image) => side(image, "width")));
  const fitting = Math.floor((root.clientWidth * devicePixelRatio) / widest);
  const scale = Math.max(1, Math.min(Math.round(devicePixelRatio), fitting)) / devicePixelRatio;
  for (const image of all("img")) {
    image.style.width = `${side(image, "width") * scale}px`;
    image.style.height = `${side(image, "height") * scale}px`;
  }
  // Candidates as large as the reference go below it, so that two stay side by side.
  const second = all(".patches > *")[1];
  if (second) second.closest("form").style.flexBasis = `${2 * second.offsetWidth + 16}px`;
}

function toggleRank(select) {
  const taken = all(".ranked select").map((other) => other.value);
  select.value = select.value ? "" : [...select.options].find(({ value }) => value && !taken.includes(value)).value;
}

addEventListener("resize", fitImages);
addEventListener("DOMContentLoaded", () => {
  fitImages();
  for (const select of all(".ranked select")) {
    select.previousElementSibling.addEventListener("click", (event) => {
      const isSecondClick = event.detail > 1 && event.pointerType !== "touch";
      if (!isSecondClick && !root.classList.contains("waiting")) toggleRank(select);
      // Or Enter would take this rank back, and not save.
      if (event.detail) event.currentTarget.blur();
    });
    select.addEventListener("change", () => {
      for (const other of all(".ranked select")) if (other !== select && other.value === select.value) other.value = "";
    });
  }
});

addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (event.altKey || event.ctrlKey || event.metaKey || document.querySelector(".fields")) return;
  if (key === "enter" && event.target.matches("button, a")) return;
  const button = all("[data-keys]").find(({ dataset }) => dataset.keys.split(" ").includes(key));
  const last = key === "backspace" && all(".ranked select").sort((a, b) => b.value - a.value)[0];
  if (!button && !last) return;
  event.preventDefault();
  if (event.repeat) return;
  if (button) button.click();
  else last.value = "";
});
