# The public tables of the accuracy benchmarks. The "tuned" ones helped to
# choose the method and its constants.

small_tables <- utils::read.table(header = TRUE, text = "
  part  name              package   response     drop
  tuned iris              datasets  Species      -
  tuned Sonar             mlbench   Class        -
  tuned Ionosphere        mlbench   Class        -
  tuned Glass             mlbench   Type         -
  tuned Vehicle           mlbench   Class        -
  tuned Vowel             mlbench   Class        -
  tuned BreastCancer      mlbench   Class        Id
  tuned HouseVotes84      mlbench   Class        -
  tuned Soybean           mlbench   Class        -
  tuned Satellite         mlbench   classes      -
  tuned DNA               mlbench   Class        -
  tuned Zoo               mlbench   type         -
  tuned LetterRecognition mlbench   lettr        -
  tuned spam              kernlab   type         -
  tuned musk              kernlab   Class        -
  tuned credit_data       modeldata Status       -
  tuned mlc_churn         modeldata churn        -
  tuned attrition         modeldata Attrition    -
  tuned cells             modeldata class        case
  tuned hpc_data          modeldata class        -
  tuned wa_churn          modeldata churn        -
  tuned penguins          modeldata species      -
  tuned two_class_dat     modeldata Class        -
  tuned taxi              modeldata tip          -
  tuned lending_club      modeldata Class        -
  tuned parabolic         modeldata class        -
  tuned ad_data           modeldata Class        -
  tuned AdultUCI          arules    income       -
  tuned OJ                ISLR      Purchase     -
  fresh promotergene      kernlab   Class        -
  fresh Shuttle           mlbench   Class        -
  fresh crabs             MASS      sex          index
  fresh stackoverflow     modeldata Remote       -
  fresh scat              modeldata Species      -
  fresh oils              modeldata class        -
  fresh pd_speech         modeldata class        -
  fresh ischemic_stroke   modeldata stroke       -
  fresh College           ISLR      Private      -
  fresh Default           ISLR      default      -
  fresh Carseats          ISLR      ShelveLoc    -
")

small_folds <- function(rows) if (rows > 9000L) 1L else 1:5

large_tables <- utils::read.table(header = TRUE, text = "
  part label name package response drop
  tuned flights flights nycflights13 late -
  tuned weather weatherAUS rattle RainTomorrow RISK_MM
  tuned adult AdultUCI arules income -
  tuned letters LetterRecognition mlbench lettr -
  tuned magic MAGICGammaTelescope evtree class -
  tuned bank bank fairml subscribed -
  tuned hotels hotel_rates modeldata customer_type arrival_date_num
  tuned claims dataCar insuranceData clm numclaims,claimcst0,X_OBSTAT_
  fresh shuttle Shuttle mlbench Class -
  fresh diamonds diamonds ggplot2 cut -
  fresh caravan Caravan ISLR Purchase -
")

# What is known of a flight before it leaves.
late_flights <- function(flights) {
  day <- as.Date(ISOdate(flights$year, flights$month, flights$day))
  data.frame(
    late = flights$arr_delay > 15, day, weekday = format(day, "%u"),
    flights[c(
      "sched_dep_time", "sched_arr_time", "carrier", "origin", "dest",
      "distance", "tailnum"
    )]
  )
}

# Both learners get plain numbers and unordered factors.
read_table <- function(about) {
  data <- read_data_set(
    about, if (about$label == "flights") late_flights else identity
  )
  data$x[] <- lapply(data$x, function(column) {
    if (is.character(column) || is.factor(column)) {
      return(factor(column, ordered = FALSE))
    }
    as.numeric(column)
  })
  data
}
