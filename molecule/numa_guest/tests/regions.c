/* Learns its CPUs at once, and then adds up 1 to 100 for each line of input, each time with one more thread. */
#include <omp.h>
#include <stdio.h>

int main(void) {
    int threads = omp_get_max_threads() + omp_get_num_procs();
    setlinebuf(stdout);
    puts("ready");
    while (getchar() == '\n') {
        int sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(threads++)
        for (int number = 1; number <= 100; number++) sum += number;
        printf("%d\n", sum);
    }
}
