"""What the standard measures mean, in a sentence each, for participants."""

import re

MEANINGS = {
    "accuracy": "The share of the items that get the right label.",
    "balanced-accuracy": "The recall of each class, averaged so that every class counts alike.",
    "macro-F1": "The F1 of each class, averaged so that every class counts alike.",
    "macro-P": "The precision of each class, averaged so that every class counts alike.",
    "macro-R": "The recall of each class, averaged so that every class counts alike.",
    "micro-F1": "The harmonic mean of precision and recall over all labels together.",
    "weighted-F1": "The F1 of each class, averaged by the classes' sizes.",
    "F1": "The harmonic mean of precision and recall.",
    "MCC": "The Matthews correlation between your labels and the true ones, from −1 to 1.",
    "kappa": "How far your labels agree with the true ones beyond chance.",
    "QWK": "Agreement beyond chance, in which a label costs more the further it is from the true one.",
    "AUC": "The chance that a positive item gets a higher score than a negative one.",
    "log-loss": "The mean of minus the logarithm of the probability that you give the true label.",
    "Brier": "The mean squared difference between your probabilities and the truth.",
    "RMSE": "The root of the mean squared error.",
    "MSE": "The mean squared error.",
    "MAE": "The mean absolute error.",
    "R2": "The share of the truth's variance that your values explain.",
    "Pearson": "The linear correlation between your values and the true ones.",
    "Spearman": "The correlation between the ranks of your values and those of the true ones.",
    "Kendall": "How often you order a pair of items as the truth does, from −1 to 1.",
    "EM": "The percentage of answers that equal an accepted one, after normalising.",
    "span-F1": "The harmonic mean of precision and recall over spans, whose limits and type must be exact.",
    "span-P": "The share of your spans that are exactly right.",
    "span-R": "The share of the true spans that you find exactly.",
    "token-accuracy": "The share of the tokens that get the right tag.",
    "BLEU": "The overlap of your text's word n-grams with the references, from 0 to 100.",
    "chrF": "The overlap of your text's character n-grams with the references, from 0 to 100.",
    "chrF++": "The overlap of character and word n-grams with the references, from 0 to 100.",
    "TER": "The edits that turn your text into a reference, as a percentage of its length.",
    "WER": "The words to insert, delete or replace, as a percentage of the reference's words.",
    "CER": "The characters to insert, delete or replace, as a percentage of the reference's.",
    "ROUGE-1": "The overlap of single words with the reference, from 0 to 100.",
    "ROUGE-2": "The overlap of pairs of words with the reference, from 0 to 100.",
    "ROUGE-L": "The longest sequence of words in common with the reference, from 0 to 100.",
    "ROUGE-Lsum": "The longest sequences in common with the reference, line by line, from 0 to 100.",
    "AP": "Average precision: the precision at each relevant result, averaged.",
    "nDCG": "The gain from relevant results, which count less further down, as a share of the best possible.",
    "P": "The share of the top results that are relevant.",
    "R": "The share of all relevant documents that are among the top results.",
    "RR": "One divided by the rank of the first relevant result.",
    "Rprec": "The precision at the rank that equals the number of relevant documents.",
    "Bpref": "How seldom a judged non-relevant document stands above a relevant one.",
    "Judged": "The share of the top results that have been judged.",
}


def meaning_of(measure: str) -> str:
    """`nDCG@10` and `F1(label=spam)` have the sentence of their stem."""
    stem = re.split(r"[@(]", measure)[0]
    sentence = MEANINGS.get(stem, "")
    cutoff = re.search(r"@(\d+)$", measure)
    return f"{sentence} The first {cutoff[1]} results count." if sentence and cutoff else sentence
