destination: site

template:
  bootstrap: 5

reference:
  - title: Fit and predict
    contents:
      - naive_bayes
      - naiveBayes
      - NaiveBayes
      - gaussian_naive_bayes
      - calibrated_naive_bayes
      - semi_naive_bayes
      - nb_scorecard
      - predict.nbayes
      - nbayes-operators
      - nb_words
      - nb_update
      - nb_select
      - nbayes-input
  - title: Look at a model
    contents:
      - print.nbayes
      - plot.nbayes
      - coef.nbayes
      - tables
  - title: Evaluate and explain
    contents:
      - nb_cv
      - nb_evaluate
      - nb_explain
      - nb_effects
      - nb_importance
      - nb_diagnose
      - nb_drift
  - title: Databases and PMML
    contents:
      - nb_sql
      - nbayes-pmml
  - title: Modelling frameworks
    contents:
      - nb_caret
      - nbayes-parsnip
      - nbayes-mlr3
      - tidy.nbayes
  - title: Package and data
    contents:
      - nbayes-package
      - students

articles:
  - title: Start here
    navbar: Start here
    contents:
      - students
      - how-it-works
      - migration
  - title: Tasks
    navbar: Tasks
    contents:
      - accuracy
      - credit
      - text
      - large-data
      - frameworks
      - performance
