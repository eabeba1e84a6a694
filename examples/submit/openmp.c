/* Build with: gcc -fopenmp -o openmp openmp.c */
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>

int main(void)
{
#pragma omp parallel
    printf("thread on CPU %d\n", sched_getcpu());
    return 0;
}
