import torch

from training.calibrate import fit_score


def test_the_fit_trusts_the_telling_term_and_rejects_more_when_asked():
    torch.manual_seed(0)
    classes = torch.randint(4, [400])
    terms = torch.randn(400, 4, 2)
    terms[..., 0] -= 4 * (torch.arange(4) != classes[:, None])
    (weights, lenient), (_, strict) = (
        fit_score(terms, classes, torch.full([400], 1 / 400), w) for w in (0.1, 1)
    )
    assert weights[0] > 4 * weights[1] > 0 and strict > lenient
