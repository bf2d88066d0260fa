import cupy
from scipy import fft as _fft

fft, ifft, rfft, irfft = map(cupy.on_card_only, (_fft.fft, _fft.ifft, _fft.rfft, _fft.irfft))
