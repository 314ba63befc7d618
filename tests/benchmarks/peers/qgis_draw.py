"""QGIS drawing all of a layer at 1600 × 900 in its default style. Prints the version and the median seconds.

python qgis_draw.py LABELS
"""

import statistics
import sys
import time

from qgis.core import Qgis, QgsApplication, QgsMapRendererParallelJob, QgsMapSettings, QgsVectorLayer
from qgis.PyQt.QtCore import QSize

application = QgsApplication([], False)
application.initQgis()
layer = QgsVectorLayer(sys.argv[1], "labels", "ogr")
assert layer.isValid()
settings, times = QgsMapSettings(), []
settings.setLayers([layer])
settings.setDestinationCrs(layer.crs())
settings.setOutputSize(QSize(1600, 900))
settings.setExtent(layer.extent())
for _ in range(3):
    began, job = time.perf_counter(), QgsMapRendererParallelJob(settings)
    job.start()
    job.waitForFinished()
    times.append(time.perf_counter() - began)
    assert not job.errors()
print(Qgis.QGIS_VERSION.split("-")[0], statistics.median(times))
