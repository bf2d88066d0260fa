# @package _global_
# The in vivo study of Rodriguez-Molares et al., IEEE TUFFC 2020: Fig. 9.
# The bins, the factors as weights, DMAS's filter and SLSC's aperture are in the authors' script, not in the paper.
defaults:
  - /measurement
  - /scan: beams
  - _self_

recording:
  url: https://zenodo.org/records/20261898/files/L7_FI_carotid_cross_sub_2.uff
  location: channel_data
frames: [1]
view: {x: [-5.0e-3, 11.0e-3], z: [11.0e-3, 22.0e-3]}
aperture: {f_number: 1}
own_apertures:
  slsc: {window: rectangular}  # the whole array
method:
  cf: {kind: cf, weight_das: true}
  pcf: {kind: pcf, weight_das: true}
  gcf: {kind: gcf, weight_das: true}
  dmas: {kind: dmas, carrier: nominal, edges: [4.058e+6, 5.235e+6, 11.764e+6, 12.940e+6]}
  slsc: {kind: slsc}
regions:
  inside: {kind: disc, x: 5.5e-3, z: 16.5e-3, radius: 3.0e-3}
  outside: {kind: rectangle, x: -1.75e-3, z: 18.0e-3, width: 5.317e-3, height: 5.317e-3}
gcnr_bins: 10000
title: "Lesion detectability: in vivo"
note: >-
  The in vivo study of Rodriguez-Molares et al., IEEE TUFFC, 2020. On their recording of a carotid artery, the
  differences in gCNR from DAS that they report are −0.108 for CF, −0.116 for PCF, 0.032 for GCF, −0.049 for DMAS and
  0.049 for SLSC.
figure: fig9
