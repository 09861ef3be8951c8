from focus_odometry.cli.main import main

if __name__ == "__main__":
    main()
