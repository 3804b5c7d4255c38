module physics
contains
    subroutine relax(grid)
        real(8), intent(inout) :: grid(:)
        integer :: i
        do i = 2, size(grid) - 1
            grid(i) = (grid(i - 1) + grid(i + 1)) / 2.0001d0
        end do
    end subroutine
end module

program spin
    use physics
    real(8) :: grid(100000) = 1, used = 0
    do while (used < 0.2)
        call relax(grid)
        call cpu_time(used)
    end do
    print *, grid(2)
end program
