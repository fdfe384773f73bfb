// Runs after the page's own script, and leaves its verdict in the title.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const visible = (selector) => all(selector).filter((it) => it.checkVisibility());
  const box = (element) => element.getBoundingClientRect();
  const expect = (holds, what) => {
    if (!holds) throw new Error(what);
  };
  const type = (text) => {
    const input = document.getElementById("filter");
    input.value = text;
    input.dispatchEvent(new Event("input"));
  };
  const expectLayout = () => {
    const [failure, view] = [box(all("li.failure div")[0]), box(all("main")[0])];
    const inView = failure.top >= view.top && failure.bottom <= view.bottom;
    expect(inView && failure.left >= view.left && failure.right <= view.right, "failure in view");
    for (const step of visible("li")) {
      const lane = all("#lanes span")[step.dataset.lane];
      expect(Math.abs(box(step.querySelector("div")).left - box(lane).left) < 2, "steps in lanes");
    }
  };

  try {
    expectLayout();
    expect(visible("#lanes span").length >= 2, "several lanes");
    expect(visible("li.point").length === 0, "points start hidden");
    document.getElementById("points").click();
    expect(visible("li.point").length === all("li.point").length, "points show when asked for");
    expectLayout();
    document.getElementById("points").click();

    type("");
    expect(visible("li.detail").length === all("li.detail").length, "no filter shows all");
    const buffer = all("li.detail").map((it) => it.textContent.match(/buffer \d+/)).find(Boolean)[0];
    type(buffer);
    const kept = visible("li.detail");
    expect(kept.length > 0 && kept.length < all("li.detail").length, "the filter keeps some");
    expect(kept.every((it) => it.textContent.includes(buffer)), "the filter keeps the right ones");
    expectLayout();
    for (const nothing of ["uffer", ".*", "(["]) {
      type(nothing);
      expect(visible("li.detail").length === 0, `${nothing} is taken as whole, literal words`);
    }
    expect(visible("li.operation").length === all("li.operation").length, "the outline stays");
    document.title = "the page works";
  } catch (error) {
    document.title = `FAILED: ${error.message}`;
  }
}
