// Tells the kernel how many pixels the picture has, so that it is drawn to fill them, and sharp.
{
  const REST_MILLISECONDS = 200; // wait for a window to stop changing size
  let timer;

  const report = (picture, field) => {
    const sides = [picture.clientWidth, picture.clientHeight];
    if (sides.includes(0)) return;
    field.value = sides.map((side) => Math.round(side * devicePixelRatio)).join(" ");
    field.dispatchEvent(new Event("change", { bubbles: true }));
  };

  // The widgets reach the page some time after this script does.
  const arrival = new MutationObserver(() => {
    const picture = document.querySelector("img.widget-image");
    const field = document.querySelector(".mipp-room input");
    if (!picture || !field) return;
    arrival.disconnect();
    new ResizeObserver(() => {
      clearTimeout(timer);
      timer = setTimeout(report, REST_MILLISECONDS, picture, field);
    }).observe(picture);
  });
  arrival.observe(document.body, { childList: true, subtree: true });
}
