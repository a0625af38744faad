// A key presses the button or link that shows it. A key that is held down must not mark answers that nobody has read.
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const label = [...document.querySelectorAll("kbd")].find((each) => each.textContent === event.key.toUpperCase());
  label?.parentElement.click();
});
