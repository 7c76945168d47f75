"""The drawing pads.

`state`, `model`, `learner`, `sketch`, `inference`, `function_classifier` and `number_markup` need
neither widgets nor threads. The other modules are views.
"""
