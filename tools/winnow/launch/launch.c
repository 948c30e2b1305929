#include "tools/winnow/launch/launch.h"

void wn_launch_print(const wn_launch_t *launch, FILE *stream)
{
    if (launch->environment.count > 0) {
        fprintf(stream, "env ");
        wn_strvec_print(&launch->environment, stream);
    }
    wn_strvec_print(&launch->argv, stream);
    fprintf(stream, "\n");
}

void wn_launch_cleanup(wn_launch_t *launch)
{
    wn_strvec_cleanup(&launch->argv);
    wn_strvec_cleanup(&launch->environment);
}
