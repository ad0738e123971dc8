// Chooses another cluster: the nearest first, or any that a filter finds.

const MOST_OFFERED = 12;
const byNumber = new Map(clusters.map((cluster) => [cluster.number, cluster]));

function nearestTo(group) {
  const own = [...new Set([...group.clusters, ...group.members.map((item) => item.cluster)])].filter(Boolean);
  const ranked = own.flatMap((cluster) => [cluster.number, ...cluster.near].map((number, rank) => [rank, byNumber.get(number).group]));
  const near = ranked.sort(([a], [b]) => a - b).map(([, other]) => other);
  return [...new Set(near)].filter((other) => other !== group && other.kept.length);
}

function offerOf(group, verb, action) {
  return element("div", { className: "offer" },
    element("span", { className: "grow", dir: "auto", textContent: `${titleOf(group)} · ${plural(group.kept.length, "fragment")}` }),
    button("Hear", () => hear(group.kept.filter(isAudible).slice(0, 3)), { disabled: !group.kept.some(isAudible) }),
    button(verb, () => action(group)));
}

function pickGroup(verb, action) {
  const offer = () => {
    const text = $("sought").value.trim();
    const found = text ? filtered(view.groups, text.replace(/^\d+$/, "#$&")) : [...new Set([...nearestTo(view.group), ...view.groups.filter((group) => group.form)])];
    const offered = found.filter((group) => group !== view.group).slice(0, MOST_OFFERED);
    $("offers").replaceChildren(...offered.map((group) => offerOf(group, verb, () => ($("picker").close(), action(group)))));
  };
  $("purpose").textContent = verb === "Merge" ? "Merge with" : "Move to";
  Object.assign($("sought"), { value: "", oninput: offer });
  offer();
  $("picker").showModal();
}

$("sought").onkeydown = (event) => {
  if (event.key === "Enter" && !event.isComposing) event.preventDefault(), $("offers").firstChild?.lastChild.click();
};
$("cancel").onclick = () => $("picker").close();
