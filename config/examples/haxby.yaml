# Which kind of picture is the subject seeing? Data: Haxby et al. (2001), Science 293, 2425-2430.
# First: python config/examples/fetch.py haxby (its download step is untested).
title: Object categories in ventral temporal cortex
datasets:
  blocks:
    scans: data/haxby/scans.csv
    mask: data/haxby/mask.nii.gz
    scale: zscore
    epochs: {length: 30}
analyses:
  objects: {method: classify}
