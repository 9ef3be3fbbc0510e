// The one tooltip.

/**
 * @param {{clientX: number, clientY: number}} at
 * @param {string} text
 */
function showTip(at, text) {
  const tip = one(document, "#tip");
  tip.textContent = text;
  tip.hidden = false;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 6;
  const below = at.clientY + 18;
  tip.style.left = Math.max(6, Math.min(at.clientX + 14, room)) + "px";
  tip.style.top = (below + tip.offsetHeight > innerHeight ? at.clientY - tip.offsetHeight - 10 : below) + "px";
}

function hideTip() {
  for (const element of all(document, "#tip, .cursor")) element.hidden = true;
}

// Moving the focus scrolls too, and must not take the keyboard's tooltip away.
addEventListener("scroll", () => {
  if (!document.querySelector(".plot:focus-visible, .frames :focus-visible")) hideTip();
});
addEventListener("keydown", event => {
  if (event.key === "Escape") hideTip();
});
