"""Writes an OpenMC model into the working directory: a neutron source in a large absorbing tank.

The flux is tallied on a mesh over the whole tank, of which the neutrons reach only the middle.
The one-group cross sections are made up.
"""

import numpy as np
import openmc

groups = openmc.mgxs.EnergyGroups([0, 2e7])
data = openmc.XSdata("water", groups)
data.order = 0
data.set_total([0.45])
data.set_absorption([0.03])
data.set_scatter_matrix(np.full((1, 1, 1), 0.42))
library = openmc.MGXSLibrary(groups)
library.add_xsdata(data)
library.export_to_hdf5("water.h5")

water = openmc.Material()
water.add_macroscopic("water")
materials = openmc.Materials([water])
materials.cross_sections = "water.h5"
walls = openmc.model.RectangularParallelepiped(*[-120, 120] * 3, boundary_type="vacuum")
geometry = openmc.Geometry([openmc.Cell(fill=water, region=-walls)])

tally = openmc.Tally()
tally.filters = [openmc.MeshFilter(openmc.RegularMesh.from_domain(geometry, (120, 120, 120)))]
tally.scores = ["flux"]
settings = openmc.Settings(
    run_mode="fixed source",
    energy_mode="multi-group",
    source=openmc.IndependentSource(),
    particles=10000,
    batches=20,
    output={"tallies": False, "summary": False},
)
openmc.Model(geometry, materials, settings, openmc.Tallies([tally])).export_to_model_xml()
