# require_serial: each run analyses the whole project, and uses every core itself.
- id: tpumigrate
  name: tpumigrate
  description: Move TensorFlow 1 TPUEstimator code to TensorFlow 2.
  entry: tpumigrate --in-place
  language: python
  types_or: [python, jupyter]
  require_serial: true
- id: tpumigrate-check
  name: tpumigrate --check
  description: Fail on TensorFlow 1 code and TPU hazards, and change nothing.
  entry: tpumigrate --check
  language: python
  types_or: [python, jupyter]
  require_serial: true
