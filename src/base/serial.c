#include "base/serial.h"

bool wn_is_serial;
