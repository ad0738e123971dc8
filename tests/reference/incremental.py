"""The paper's steps 1 to 4, one match at a time."""

import numpy as np

from .dtw import Dtw


def clash(a, b, fraction):
    shared = max(0, min(a[1], b[1]) - max(a[0], b[0]))
    return all(end - start - shared < fraction * (end - start) for start, end in (a, b))


def learn(values, offsets, rules):
    """The distortion of each (earlier span, later span)."""
    dtw, edges = Dtw(values), {}
    utterances = list(zip(offsets[:-1].tolist(), offsets[1:].tolist(), strict=True))

    def rows(matches):
        for spans, distortion in zip(matches.spans.tolist(), matches.distortion, strict=True):
            yield round(float(distortion), 6), tuple(spans[:2]), tuple(spans[2:])

    def first_clash(span, spans):
        return next((s for s in spans if clash(span, s, rules.min_frac_distinct)), None)

    def long_enough(span):
        return span[1] - span[0] >= 0.75 * rules.min_points

    def align(other, own, threshold):
        return [d for d, _, _ in rows(dtw.align_fragments([(*other, *own)], threshold))]

    stored = []
    for u, current in enumerate(utterances):
        found = []
        for fragment in stored:  # step 1
            kept = []
            hits = dtw.find_fragments([(*fragment, *current)], rules.fragment_thr)
            for d, _, own in sorted(rows(hits)):
                if long_enough(own) and not first_clash(own, kept):
                    kept.append(own)
                    found.append((d, own, fragment, None))
        for earlier in utterances[max(0, u - rules.window) : u + 1]:  # step 2
            options = rules.radius, rules.min_points, rules.max_hi, rules.core_thr
            for d, other, own in rows(dtw.match_segments([(*earlier, *current)], *options)):
                if d < rules.theta and not first_clash(other, stored):
                    found.append((d, own, other, earlier))

        anchors, adjusted = [], []
        for d, own, other, home in sorted(found, key=lambda link: link[:3]):  # step 3
            x = first_clash(own, anchors) or own
            anchors.append(x)
            if x == own:
                adjusted.append((d, own, other, home))
            elif home is None:
                adjusted += [(new, x, other, None) for new in align(other, x, rules.fragment_thr)]
            else:
                start = max(home[0], other[0] - 2 * max(0, own[0] - x[0]) - rules.radius)
                end = min(home[1], x[0], other[1] + 2 * max(0, x[1] - own[1]) + rules.radius)
                regions = [(*x, start, end)] if start < end else []
                for new, _, moved in sorted(rows(dtw.find_fragments(regions, rules.theta)))[:1]:
                    if long_enough(moved):
                        adjusted.append((new, x, moved, home))

        adjusted.sort(key=lambda link: link[:3])
        anchors = [*stored, *(own for _, own, _, _ in adjusted)]
        for d, own, other, home in adjusted:  # step 4
            x = other if home is None else first_clash(other, anchors) or other
            anchors.append(x)
            for new in [d] if x == other else align(x, own, rules.theta) if x[1] <= own[0] else []:
                edges[x, own] = min(new, edges.get((x, own), np.inf))
                stored += [span for span in (own, x) if span not in stored]
    return edges
