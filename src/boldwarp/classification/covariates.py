"""What is known of samples besides their curves, such as site, age or motion, as a design."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import SplineTransformer

from boldwarp._utils.errors import InputError
from boldwarp._utils.validation import Floats, Ints

_MOST_LEVELS = 30
_SAMPLES_PER_LEVEL = 5
_SAMPLES_PER_KNOT = 40
_MOST_KNOTS = 5


class Covariates(TransformerMixin, BaseEstimator):
    """Turns a table with a row per sample into a design, whose first column is constant.

    Text gives a column per level, and so do numbers that take few values, as codes for sites do.
    Other numbers give a quadratic spline, with more knots for more samples. None is no covariate.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the levels and the knots."""
        self.terms_: dict[Any, Any] = {}
        for name, column in _table(X).items():
            levels = column.unique()
            few = len(levels) <= max(min(len(column) / _SAMPLES_PER_LEVEL, _MOST_LEVELS), 2)
            if not few and pd.api.types.is_numeric_dtype(column):
                knots = int(np.clip(len(column) // _SAMPLES_PER_KNOT + 1, 2, _MOST_KNOTS))
                spline = SplineTransformer(knots, 2, extrapolation="linear")
                self.terms_[name] = spline.fit(column.to_numpy(float)[:, None])
            elif len(levels) > max(len(column) / 2, 2):
                raise InputError(
                    f"The covariate {name!r} is text with {len(levels)} different values, such as "
                    f"{levels[0]!r}, among {len(column)} samples; give numbers or categories."
                )
            else:
                self.terms_[name] = levels
        return self

    def transform(self, X: Any) -> Floats:
        """Return the design, (n_samples, n_terms)."""
        table = _table(X)
        if absent := [name for name in self.terms_ if name not in table]:
            raise InputError(
                f"The classifier was fitted with the covariate {absent[0]!r}; give it for new "
                "samples too, with covariates=."
            )
        columns: list[Any] = [np.ones((len(table), 1))]
        for name, term in self.terms_.items():
            if isinstance(term, SplineTransformer):
                columns.append(term.transform(table[name].to_numpy(float)[:, None]))
            else:  # a level that training did not have counts as their average
                codes = pd.Index(term).get_indexer(table[name])
                columns.append(np.vstack([np.eye(len(term)), [1 / len(term)] * len(term)])[codes])
        return np.hstack(columns)


def covariate_table(covariates: Any, n_samples: int) -> pd.DataFrame:
    """Return a table, mapping, array or single column as a table; None has no columns."""
    table = pd.DataFrame(index=range(n_samples)) if covariates is None else _table(covariates)
    if len(table) != n_samples:
        raise InputError(f"covariates has {len(table)} rows but X has {n_samples} samples.")
    return table


def class_model() -> LogisticRegression:
    """Return an unfitted model of the classes given a design."""
    return LogisticRegression(C=10, max_iter=1000)


def log_propensities(design: Floats, codes: Ints) -> Floats:
    """Return the log-probability of each class given the design alone, (n_samples, n_classes)."""
    return class_model().fit(design, codes).predict_log_proba(design)


def _table(given: Any) -> pd.DataFrame:
    table = pd.DataFrame(given).infer_objects()
    if (gaps := np.argwhere(table.isna() | table.isin([np.inf, -np.inf]))).size:
        row, column = gaps[0]
        raise InputError(
            f"The covariate {table.columns[column]!r} is {table.iat[row, column]} in row {row}; "
            "fill it in, or leave that sample out."
        )
    return table
