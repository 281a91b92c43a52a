from table_runs import add_runs, places

__all__ = ["add_runs", "places"]
