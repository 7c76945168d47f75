"""`expect`: how a notebook states a claim about a result."""

UNEXPECTED_RESULT_NOTE = "This result differs from the text's"


def expect(condition: object, claim: str) -> None:
    """Print a note if `condition`, which the text describes as `claim`, is false.

    That is normal after you change a number. Under nbval, the extra output fails the test.
    """
    if not condition:
        print(f"{UNEXPECTED_RESULT_NOTE}, which was: {claim}.")
