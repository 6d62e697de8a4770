"""Files that run inside a project's own runners, from a copy in a probe's folder.

They import nothing of ours, suit the project's Python from 3.8 on, and never change a verdict.
The outermost runner sets `PLATEAU_PROBE_TAKEN`, so that runners which its tests start go unheard.
"""
