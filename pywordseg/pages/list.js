// The list of clusters. Only the rows in and near the view exist.

const ROW_HEIGHT = 32;
const ROWS_BEYOND = 120;
const order = { column: "#", rising: true, first: 0 };
const COLUMNS = {
  "#": [(group) => group.number, String],
  name: [nameOf, String],
  size: [NUMBERS.size, String],
  speakers: [NUMBERS.speakers, String],
  seconds: [NUMBERS.seconds, (value) => value.toFixed(2)],
  sure: [NUMBERS.sure, (value) => value.toFixed(2)],
  ...(DATA.gold && { purity: [NUMBERS.purity, (value) => (value < 0 ? "" : percent(value / 100))] }),
};

function rowOf(group) {
  const cells = Object.entries(COLUMNS).map(([name, [value, format]]) => element("span", { className: name, textContent: format(value(group)) }));
  const silent = DATA.held.length && !group.members.some(isAudible);
  const row = element("div", { className: `row${group.form ? " named" : ""}${silent ? " silent" : ""}`, onclick: () => choose(group) }, ...cells);
  row.setAttribute("role", "option");
  row.setAttribute("aria-selected", group === view.group);
  return row;
}

function drawRows() {
  const list = $("list");
  const top = Math.min(Math.floor(list.scrollTop / ROW_HEIGHT), view.listed.length);
  order.first = Math.max(top - ROWS_BEYOND, 0);
  const shown = view.listed.slice(order.first, top + ROWS_BEYOND + Math.ceil(list.clientHeight / ROW_HEIGHT));
  Object.assign($("rows").style, { height: `${ROW_HEIGHT * view.listed.length}px`, paddingTop: `${ROW_HEIGHT * order.first}px` });
  $("rows").replaceChildren(...shown.map(rowOf));
}

function reveal(group) {
  const [list, top] = [$("list"), ROW_HEIGHT * view.listed.indexOf(group)];
  if (top >= 0) list.scrollTop = Math.min(Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight), top);
  drawRows();
}

function list() {
  const [value] = COLUMNS[order.column];
  const collator = new Intl.Collator();
  const compare = order.column === "name" ? (a, b) => !a - !b || collator.compare(a, b) : (a, b) => a - b;
  const keyed = filtered(view.groups, $("filter").value).map((group) => [value(group), group]);
  view.listed = keyed.sort(([a], [b]) => compare(a, b) * (order.rising ? 1 : -1)).map(([, group]) => group);
  const all = plural(view.groups.length, "cluster");
  $("found").textContent = view.listed.length === view.groups.length ? all : `${view.listed.length.toLocaleString("en")} of ${all}`;
  $("columns").replaceChildren(...Object.keys(COLUMNS).map((name) => button(name + (name === order.column ? (order.rising ? " ↑" : " ↓") : ""), () => {
    order.rising = name === order.column ? !order.rising : name === "#" || name === "name";
    order.column = name;
    list();
  }, { className: `${name}${name === order.column ? " sorted" : ""}` })));
  drawRows();
}

$("list").onscroll = () => {
  const top = Math.floor($("list").scrollTop / ROW_HEIGHT);
  if (Math.abs(Math.max(top - ROWS_BEYOND, 0) - order.first) > ROWS_BEYOND / 2) drawRows();
};
$("filter").oninput = list;
