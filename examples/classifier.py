"""A classifier on amino-acid composition, scored beside the baselines.

Usage: python classifier.py go.parquet [SPLIT], where SPLIT may be folds.
"""

import sys

import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

import protassay


class Composition:
    name = "composition"

    def fit(self, train):
        self.terms = train["go_ids"].explode().sort().value_counts().top_k(100, by="count")["go_ids"].to_list()
        self.model = make_pipeline(TfidfVectorizer(analyzer="char"), OneVsRestClassifier(LogisticRegression(C=10)))
        self.model.fit(train["sequence"], [[term in ids for term in self.terms] for ids in train["go_ids"].to_list()])

    def predict(self, questions):
        return [dict(zip(self.terms, row, strict=True)) for row in self.model.predict_proba(questions["sequence"])]


split = sys.argv[2] if len(sys.argv) > 2 else None
summary = protassay.evaluate(pl.read_parquet(sys.argv[1]), predictors=[Composition()], split=split)
for name, result in summary.results.items():
    print(f"{name:12} {summary.metric} {result.metrics[summary.metric].value:.3f}")
if versus := summary.results["composition"].versus:
    interval = f"{versus.low:+.3f} to {versus.high:+.3f}, from {summary.groups:,} groups"
    print(f"Against {versus.baseline}: {versus.verdict}, by {versus.value:+.3f} ({interval})")
