from . import arguments, terminal


def recheck(result: arguments.Result, scan: arguments.SegmentedScan, series: arguments.SegmentedSeries = None) -> None:
    """Judge and measure a result as you have edited it, and rewrite its reports. No segmentation is changed."""
    from ..results import rechecking

    for ear in rechecking.recheck(result, scan, series):
        terminal.show_ear(ear)
