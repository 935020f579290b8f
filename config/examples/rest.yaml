# Which resting scans are not stationary? Data: the ADHD-200 Consortium, as nilearn provides them.
# First: python config/examples/fetch.py rest (its download step is untested).
# If these scans were high-pass filtered, the mean test will say that it cannot tell.
title: Change points in resting scans
datasets:
  rest:
    scans: data/rest/scans.csv
    resample: 2.5  # the sites' TRs differ, and this is the longest
analyses:
  changes: {method: changepoints}
