"""The works that reports cite, each spelt once so that a study's report lists it once."""

# A paragraph cites a work if it holds the key.
_WORKS = {
    "Aston and Kirch": "Aston JAD, Kirch C (2012). Evaluating stationarity via change-point "
    "alternatives with applications to fMRI data. Annals of Applied Statistics 6, 1906-1948.",
    "Benjamini and Hochberg": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery "
    "rate: a practical and powerful approach to multiple testing. Journal of the Royal "
    "Statistical Society B 57, 289-300.",
    "Berrett et al.": "Berrett TB, Wang Y, Barber RF, Samworth RJ (2020). The conditional "
    "permutation test for independence while controlling for confounders. Journal of the Royal "
    "Statistical Society B 82, 175-197.",
    "Besag, 1974": "Besag J (1974). Spatial interaction and the statistical analysis of lattice "
    "systems. Journal of the Royal Statistical Society B 36, 192-225.",
    "Besag and Clifford": "Besag J, Clifford P (1991). Sequential Monte Carlo p-values. "
    "Biometrika 78, 301-304.",
    "Breiman": "Breiman L (1996). Stacked regressions. Machine Learning 24, 49-64.",
    "Cortes and Vapnik": "Cortes C, Vapnik V (1995). Support-vector networks. Machine Learning "
    "20, 273-297.",
    "Dempster et al., 2021": "Dempster A, Schmidt DF, Webb GI (2021). MiniRocket: a very fast "
    "(almost) deterministic transform for time series classification. Proceedings of KDD, 248-257.",
    "DerSimonian and Laird": "DerSimonian R, Laird N (1986). Meta-analysis in clinical trials. "
    "Controlled Clinical Trials 7, 177-188.",
    "Freedman and Lane": "Freedman D, Lane D (1983). A nonstochastic interpretation of reported "
    "significance levels. Journal of Business and Economic Statistics 1, 292-298.",
    "Haufe et al.": "Haufe S et al. (2014). On the interpretation of weight vectors of linear "
    "models in multivariate neuroimaging. NeuroImage 87, 96-110.",
    "Lee and Jung": "Lee S, Jung S (2017). Combined analysis of amplitude and phase variations in "
    "functional data. arXiv:1603.01775.",
    "Li and Barber": "Li A, Barber RF (2019). Multiple testing with the structure-adaptive "
    "Benjamini-Hochberg algorithm. Journal of the Royal Statistical Society B 81, 45-74.",
    "Lila et al.": "Lila E, Aston JAD, Sangalli LM (2016). Smooth principal component analysis "
    "over two-dimensional manifolds with an application to neuroimaging. Annals of Applied "
    "Statistics 10, 1854-1879.",
    "Lu, Herbei and Kurtek": "Lu Y, Herbei R, Kurtek S (2017). Bayesian registration of functions "
    "with a Gaussian process prior. Journal of Computational and Graphical Statistics 26, 894-904.",
    "Mumford et al.": "Mumford JA, Turner BO, Ashby FG, Poldrack RA (2012). Deconvolving BOLD "
    "activation in event-related designs for multivoxel pattern classification analyses. "
    "NeuroImage 59, 2636-2643.",
    "Nichols and Holmes": "Nichols TE, Holmes AP (2002). Nonparametric permutation tests for "
    "functional neuroimaging: a primer with examples. Human Brain Mapping 15, 1-25.",
    "Ojala and Garriga": "Ojala M, Garriga GC (2010). Permutation tests for studying classifier "
    "performance. Journal of Machine Learning Research 11, 1833-1863.",
    "Raket et al.": "Raket LL, Sommer S, Markussen B (2014). A nonlinear mixed-effects model for "
    "simultaneous smoothing and registration of functional data. Pattern Recognition Letters 38, "
    "1-7.",
    "Ramsay and Silverman": "Ramsay JO, Silverman BW (2005). Functional Data Analysis. Springer.",
    "Srivastava and Klassen": "Srivastava A, Klassen EP (2016). Functional and Shape Data "
    "Analysis. Springer.",
    "Srivastava et al.": "Srivastava A, Wu W, Kurtek S, Klassen E, Marron JS (2011). Registration "
    "of functional data using Fisher-Rao metric. arXiv:1103.3817.",
    "Tucker and Yarger": "Tucker JD, Yarger D (2024). Elastic functional changepoint detection of "
    "climate impacts from localized sources. Environmetrics 35, e2826.",
    "Tucker et al.": "Tucker JD, Wu W, Srivastava A (2013). Generative models for functional data "
    "using phase and amplitude separation. Computational Statistics and Data Analysis 61, 50-66.",
    "Varoquaux et al.": "Varoquaux G, Baronnet F, Kleinschmidt A, Fillard P, Thirion B (2010). "
    "Detection of brain functional-connectivity difference in post-stroke patients using "
    "group-level covariance modeling. MICCAI, 200-208.",
    "Vehtari et al.": "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner P-C (2021). "
    "Rank-normalization, folding, and localization: an improved R-hat for assessing convergence "
    "of MCMC. Bayesian Analysis 16, 667-718.",
    "Wilson's (1927)": "Wilson EB (1927). Probable inference, the law of succession, and "
    "statistical inference. Journal of the American Statistical Association 22, 209-212.",
    "Harris et al.": "Harris T, Tucker JD, Li B, Shand L (2021). Elastic depths for detecting "
    "shape anomalies in functional data. Technometrics 63, 466-476.",
    "Lei et al.": "Lei J, G'Sell M, Rinaldo A, Tibshirani RJ, Wasserman L (2018). "
    "Distribution-free predictive inference for regression. Journal of the American Statistical "
    "Association 113, 1094-1111.",
    "Rasmussen and Williams": "Rasmussen CE, Williams CKI (2006). Gaussian Processes for Machine "
    "Learning. MIT Press.",
    "Sangalli et al.": "Sangalli LM, Secchi P, Vantini S, Vitelli V (2010). k-mean alignment for "
    "curve clustering. Computational Statistics and Data Analysis 54, 1219-1233.",
    "Sun and Genton": "Sun Y, Genton MG (2011). Functional boxplots. Journal of Computational and "
    "Graphical Statistics 20, 316-334.",
    "Yao et al.": "Yao F, Müller H-G, Wang J-L (2005). Functional data analysis for sparse "
    "longitudinal data. Journal of the American Statistical Association 100, 577-590.",
}


def cited(paragraph: str) -> list[str]:
    """Return the works that `paragraph` cites.

    >>> cited("The views were stacked (Breiman, 1996).")
    ['Breiman L (1996). Stacked regressions. Machine Learning 24, 49-64.']
    """
    return [work for citation, work in _WORKS.items() if citation in paragraph]
