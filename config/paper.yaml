# Every computed figure and table of the dissertation and of Aston's talk: `make paper`.
# One by name: snakemake --cores all exhibits/figure-2.9.pdf --configfile config/paper.yaml
#
# The papers' scans are private. The three datasets with a `note` stand in for them, and say so on
# their figures. To use real scans, replace such a dataset's settings with yours (docs/data.md).
title: The dissertation and the talk, regenerated
seed: 1
datasets:
  setup-I: {simulate: {model: bold, setup: I, scenario: B}, detrend: none, scale: none}
  setup-II: {simulate: {model: bold, setup: II, scenario: B}, detrend: none, scale: none}
  growth-rates: {simulate: {model: growth, children: girls}, derivative: 1}
  antisaccade:
    simulate: {model: bold, setup: antisaccade, note: &stand-in Simulated stand-in for private scans}
    detrend: none
    scale: none
  one-subject:
    simulate: {model: bold, setup: antisaccade, subjects: 1, note: *stand-in}
  resting-cohort:
    simulate: {model: resting, subjects: 197, corrupt: 1, note: *stand-in}

analyses:
  # Dissertation, chapter 2
  svm-concepts: {method: svm_concepts}
  elastic-concepts: {method: registration_illustrations}
  svm-setup-I: {method: svm_study, dataset: setup-I, draw: cohorts, replicates: 50, cycles: 4}
  svm-setup-II: {method: svm_study, dataset: setup-II, draw: cohorts, replicates: 50, cycles: 4}
  svm-antisaccade:
    method: svm_study
    dataset: antisaccade
    replicates: 10
    test_share: 0.33 # 41 and 20 subjects
    cycles: 1
    show_regions: [rmedFEF, SEF]
    grid: # Table 2.5; rho and the penalty are as in Table 2.2
      max_distance: [4, 5, 6, 7, 8, 9, 10, 11, 12]
      smoothing_pairs: [6, 7, 8, 9, 10]
      srvf_pairs: [8, 9, 10, 11, 12, 13, 14, 15]
  # Dissertation, chapter 3
  bayes-growth: {method: bayes, dataset: growth-rates}
  bayes-outlier: {method: outlier_study}
  bayes-region: {method: prior_study, dataset: one-subject, region: rmedFEF, max_distance: 8}
  bayes-graphs: {method: graph_study}
  # The talk
  surface-pca: {method: surface_study}
  surface-pca-hard: {method: surface_study, signal: patches, noise: 3, noise_passes: 4}
  change-cohort: {method: changepoints, dataset: resting-cohort, alternative: epidemic}
  change-power: {method: change_study, table: power, replicates: 750, batch_size: 250}
  change-size: {method: change_study, table: size, replicates: 200}
  change-size-block:
    {method: change_study, table: size, replicates: 100, calibration: block, noises: [iid, ar0.3, ar0.6]}

exhibits:
  figure-2.1: {analysis: svm-concepts, figure: response}
  figure-2.2: {analysis: elastic-concepts, figure: pinching}
  figure-2.3: {analysis: elastic-concepts, figure: centering}
  figure-2.4: {analysis: svm-concepts, figure: margin}
  figure-2.5: {analysis: svm-antisaccade, figure: by_voxel}
  figure-2.6: {analysis: svm-setup-I, figure: activation}
  figure-2.7: {analysis: svm-setup-I, figure: averages}
  figure-2.8: {analysis: svm-setup-I, figure: registration}
  figure-2.9: {analysis: svm-setup-I, figure: errors}
  figure-2.10: {analysis: svm-setup-II, figure: activation}
  figure-2.11: {analysis: svm-setup-II, figure: averages}
  figure-2.12: {analysis: svm-setup-II, figure: registration}
  figure-2.13: {analysis: svm-setup-II, figure: errors}
  table-2.6: {analysis: svm-antisaccade, table: first_replicate}
  table-2.7: {analysis: svm-antisaccade, table: errors}
  figure-3.1: {analysis: bayes-outlier, figure: geometry}
  figure-3.2: {analysis: bayes-growth, figure: registration}
  figure-3.2b: {analysis: bayes-growth, figure: template} # its lower panels: mean and 2-sd band
  figure-3.3: {analysis: bayes-outlier, figure: model1}
  figure-3.4: {analysis: bayes-outlier, figure: graph}
  figure-3.5: {analysis: bayes-outlier, figure: traces}
  figure-3.6: {analysis: bayes-outlier, figure: model2}
  figure-3.7: {analysis: bayes-outlier, figure: outlier}
  figure-3.8: {analysis: bayes-outlier, figure: means}
  figure-3.9: {analysis: bayes-region, figure: means}
  figure-3.10: {analysis: bayes-region, figure: warps}
  figure-3.11: {analysis: bayes-region, figure: spread}
  # The slides have titles, not numbers.
  talk-surface-components: {analysis: surface-pca, figure: components}
  talk-surface-angles: {analysis: surface-pca, table: median_angles}
  talk-component-time-series: {analysis: change-cohort, figure: components}
  talk-single-component-time-series: {analysis: change-cohort, figure: single_component}
  talk-bootstrap-distributions: {analysis: change-cohort, figure: bootstrap}
  talk-change-point-locations: {analysis: change-cohort, figure: locations}
  talk-change-point-density: {analysis: change-cohort, figure: location_density}
  talk-activation: {analysis: change-cohort, figure: delta}
  talk-connectivity: {analysis: change-cohort, figure: connectivity} # "Implications for Functional Connectivity"
  talk-power: {analysis: change-power, table: power} # "Simulations"
  talk-size: {analysis: change-size, table: size} # not in the talk
  reproduction.md: {template: reproduction.md.jinja}
