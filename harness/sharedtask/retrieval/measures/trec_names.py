"""trec_eval's names for measures."""

import re

from sharedtask.errors import SharedTaskError, match, quote

# trec_eval's name, and the same measure in the form that we parse.
PLAIN = {
    "map": "AP",
    "gm_map": "AP",
    "gmap": "AP",
    "gm_bpref": "Bpref",
    "recip_rank": "RR",
    "set_P": "SetP",
    "set_recall": "SetR",
    "set_F": "SetF",
    "set_map": "SetAP",
    "set_relative_P": "SetP(relative=True)",
    "num_q": "NumQ",
    "num_ret": "NumRet",
    "num_rel": "NumRel",
    "num_rel_ret": "NumRelRet",
    **{
        name: f"TrecEval(name='{name}')"
        for name in ("11pt_avg", "binG", "G", "ndcg_rel", "Rndcg", "utility", "num_nonrel_judged_ret")
    },
}
WITH_CUTOFF = {
    "P": "P@{}",
    "recall": "R@{}",
    "map_cut": "AP@{}",
    "ndcg_cut": "nDCG@{}",
    "success": "Success@{}",
    "iprec_at_recall": "IPrec@{}",
    "relative_P": "TrecEval(name='relative_P.{}')",
    "Rprec_mult": "TrecEval(name='Rprec_mult.{}')",
}
FRACTIONAL = ("iprec_at_recall", "Rprec_mult")
# These have their base measure's value on each topic, and another mean.
GEOMETRIC = ("gm_map", "gmap", "gm_bpref")
_CUT = re.compile(rf"(?i)({'|'.join(WITH_CUTOFF)})(?:[._]([0-9.,]+)|@([0-9.]+))?")


def translated(name: str) -> str:
    """The name itself, unless it is one of trec_eval's."""
    if plain := match(name.strip(), PLAIN):
        return PLAIN[plain]
    found = _CUT.fullmatch(name.strip())
    if not found or (found[1].lower() in ("p", "recall", "success") and not found[2]):
        return name
    family, cutoff = match(found[1], WITH_CUTOFF) or "", found[2] or found[3] or ""
    fractional = family in FRACTIONAL
    if not re.fullmatch(r"[0-9]{0,3}\.?[0-9]{1,2}" if fractional else r"[1-9][0-9]{0,8}", cutoff):
        example = f"{family}_{'0.20' if fractional else 10}"
        raise SharedTaskError(f"The measure {quote(name)} needs one cutoff, as in {example}.")
    return WITH_CUTOFF[family].format(cutoff)


def is_geometric(name: str) -> bool:
    return match(name.strip(), GEOMETRIC) is not None
