"""The works that the methods paragraph cites, by the form in which it cites them."""

REFERENCES = {
    "Ambroise and McLachlan 2002": "Selection bias in gene extraction on the basis of microarray "
    "gene-expression data. PNAS 99:6562-6566",
    "Benjamini and Hochberg 1995": "Controlling the false discovery rate: a practical and powerful approach to "
    "multiple testing. Journal of the Royal Statistical Society B 57:289-300",
    "Besag and Clifford 1991": "Sequential Monte Carlo p-values. Biometrika 78:301-304",
    "Breiman 2001": "Random forests. Machine Learning 45:5-32",
    "DerSimonian and Laird 1986": "Meta-analysis in clinical trials. Controlled Clinical Trials 7:177-188",
    "Ding and Peng 2005": "Minimum redundancy feature selection from microarray gene expression data. Journal of "
    "Bioinformatics and Computational Biology 3:185-205",
    "Duan et al. 2005": "Multiple SVM-RFE for gene selection in cancer classification with expression data. "
    "IEEE Transactions on NanoBioscience 4:228-234",
    "Guyon et al. 2002": "Gene selection for cancer classification using support vector machines. Machine "
    "Learning 46:389-422",
    "Hedges 1981": "Distribution theory for Glass's estimator of effect size and related estimators. Journal of "
    "Educational Statistics 6:107-128",
    "Higgins and Thompson 2002": "Quantifying heterogeneity in a meta-analysis. Statistics in Medicine "
    "21:1539-1558",
    "Lopez-Rincon et al. 2019": "Automatic discovery of 100-miRNA signature for cancer classification using "
    "ensemble feature selection. BMC Bioinformatics 20:480",
    "Newcombe 2006": "Confidence intervals for an effect size measure based on the Mann-Whitney statistic. "
    "Part 2: asymptotic methods and evaluation. Statistics in Medicine 25:559-573",
    "Nogueira et al. 2018": "On the stability of feature selection algorithms. Journal of Machine Learning "
    "Research 18(174):1-54",
    "Tibshirani 1996": "Regression shrinkage and selection via the lasso. Journal of the Royal Statistical "
    "Society B 58:267-288",
    "Wilson 1927": "Probable inference, the law of succession, and statistical inference. Journal of the American "
    "Statistical Association 22:209-212",
    "Zou and Hastie 2005": "Regularization and variable selection via the elastic net. Journal of the Royal "
    "Statistical Society B 67:301-320",
}


def cited_in(paragraph: str) -> dict[str, str]:
    return {name: work for name, work in REFERENCES.items() if name in paragraph}
