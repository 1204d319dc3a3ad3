"""What each kind of result shows.

A module here is named after the part of the package that defines its results, and is imported
when one of them is first shown. For ``convexsdf.regression`` it is ``regression.py``::

    @describe.register
    def _(fit: PenalizedLS) -> Content:
        return Content(fit.summary(), formula=str(fit.problem_), charts=..., tables=...)
"""
