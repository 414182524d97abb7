"""One tree grower behind bagging, random forest and gradient boosting.

A tree fits one or more channels by least squares. With a class indicator in each channel that is Gini's
criterion, and with a residual in one channel it is Friedman's. Splits are scored for eight features at
once, one in each lane of a vector.

levels      each feature's order, found once
state       what the grower reads and writes
sorting     exact search of small nodes
histograms  binned search of large nodes
grow        one tree
ensembles   many trees
"""
