# @package _global_
# The in vitro study of Rodriguez-Molares et al., IEEE TUFFC 2020: Fig. 8 and Table I.
# Grid and regions are those of the authors' script, whose region I is 2.5 mm in radius; the paper says 2.47.
defaults:
  - /measurement
  - /scan: linear
  - _self_

recording:
  url: https://zenodo.org/records/20261898/files/invitro_20.uff
  location: mix
levels: {variable: channel_SNR, frames: 4}
scan:
  x: {start: -4.2118e-3, stop: 8.7882e-3, points: 256}
  z: {start: 11.62e-3, stop: 19.62e-3, points: 640}
aperture: {f_number: null, elements: 45}
regions:
  inside: {kind: disc, x: -0.2118e-3, z: 15.62e-3, radius: 2.5e-3}
  outside: {kind: rectangle, x: 5.7882e-3, z: 15.62e-3, width: 4.431e-3, height: 4.431e-3}
gcnr_bins: 100
title: "Lesion detectability: in vitro"
note: >-
  The in vitro study of Rodriguez-Molares et al., IEEE TUFFC, 2020. On their recording, the largest differences in gCNR
  from DAS that they report are −0.07 for CF and −0.08 for PCF at 8.8 dB, 0.10 for GCF at −5.2 dB, and 0.12 for DMAS
  and 0.29 for SLSC at −11.1 dB.
figure: fig8
