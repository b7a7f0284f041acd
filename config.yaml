# Every setting, with its default. Put the keys that differ in a file of your own, and pass it with --configfile.

seed: 0 # for the demo, the values of C, the permutations and the intervals
gpus: 0 # 1 gives each job that runs a network a GPU; add --resources gpu=<how many there are>

faces: # faces_report; tracker, model, face, fps and segment_seconds also serve every study that takes video
  samples: demo # a directory of videos, one video, a sample sheet, or demo for drawn faces
  tracker: auto # mesh or haar; auto is mesh for your videos and haar for the demo
  model: "" # a local copy of face_landmarker.task; without one it is downloaded once
  face: largest # whom to track: largest, left, right, or a region such as "0.5 0 1 1"; a sheet's face column overrides it
  fps: 0 # analyse at most this many frames a second; 0 means every frame
  folder_fps: 0 # the frame rate of directories of frames or of landmarks, where neither an fps column nor a layout gives it
  segment_seconds: 60 # long recordings are tracked in parallel, in segments of about this length
  crops:
    width: 96 # pixels
    height: 96 # pixels
    margin: 1.15 # the crop's width, in heights of the face
  flow:
    method: dis # dis, farneback, tvl1 or liteflownet
    gap_frames: 1 # from each analysed frame to the one this much later
    cell_pixels: 3 # stored flow is the mean over squares of this many crop pixels; 1 keeps every pixel
  liteflownet: # wherever that flow is asked for
    checkpoint: "" # ptlflow's checkpoint of the network, which you download
    python: "" # of an environment that has ptlflow
  overlay: false # also write each video with the track drawn on it

cit:
  samples: demo # a sample sheet (CSV, TSV or xlsx), a directory of the files that interviews saved, or demo for simulated people
  channels: [] # columns of the exports to analyse; empty means all blendshapes and action units
  events:
    columns: {} # the lab's own column names, such as {onset: word.started, trial_type: condition}
    values: {} # the lab's own words, such as {trial_type: {target: buffer}, response: {left: yes, right: no}}
    time_unit: auto # s or ms; auto is ms for OpenSesame and jsPsych, and s for the others
  alpha: 0.05 # the fraction of people with no reaction who are flagged
  permutations: 9999 # permutations in each person's test
  faceflow:
    window_seconds: 3 # how long after an item a reaction is looked for
  paper: # a list for channels, features, pca or components is searched inside the folds
    levels: 4 # K-Means levels of each channel
    channels: 44 # channels kept
    features: 74 # features kept
    pca: global # global, or grouped by kind of feature
    components: 18 # dimensions after PCA
    penalty_draws: 50 # random values of C
    penalty_scale: 100 # the mean of the exponential distribution that C is drawn from
    ignore_speech: true # leave out the channels that saying yes or no moves; the paper kept them
  demo:
    knowledgeable: 9 # simulated people who know the items
    unaware: 9 # simulated people who do not
  interview: # cit_interview
    registrations: "" # the directory of saved forms; without one, registrations/ and a cit.samples directory are searched
    text: "" # the lab's consent text, questions, lists or translation, also for the raters' pages
    questions: [] # which of the text's questions to ask, such as [name, month]; empty means all
    design: fixed # fixed shows the same controls in every presentation; paper draws one control for each
    controls: 4 # of each question, in the fixed design
    sessions: [truth, lie, truth, lie] # in this order
    repeats: 5 # presentations of each question in a session
    practice_questions: 2 # before the first session
    question_seconds: 2 # a question stands alone for this long before its first item
    item_seconds: 2 # an item stays until it is answered, and at least this long
    item_gap_seconds: 1 # between items
    question_gap_seconds: 5 # between questions
    arithmetic_every: [5, 10] # the minimum and maximum number of questions between two sums; empty means no sums
    break_seconds: 120 # the minimum break between sessions
    yes_key: F # a letter or a digit
    no_key: J # another
    picture_height: 720 # pixels; the camera gives the nearest that it has
    fps: 30 # frames a second to ask of the camera
    sound: true # record the microphone too
  raters: # cit_raters
    ratings: "" # the directory of saved ratings; without one, ratings/ and a cit.samples directory are searched
    question: "" # the question whose answers are judged; without one, it is drawn for each person
    learn_clips: 160 # at most; half are of critical items
    test_clips: 40 # the same
    longest_seconds: 4 # a clip ends with its answer, or after this long
    sound: false # whether raters hear the answers

emotion:
  samples: demo # a sample sheet, a data set's directory, or demo for drawn people
  layout: "" # of a directory: crema-d or ravdess
  features: "" # in place of samples: a table of subject, label and columns of numbers
  keep_columns: [] # columns of that table that are features although they look like counters or identifiers
  fps: 10 # frames a second that faceflow takes from a video, at most faces.fps; 0 means all. The paper's method takes all
  folds: 5 # groups of people that are held out in turn
  permutations: 99 # where the label belongs to the person: permutations of people's labels, each refitted, for a p value
  run_paper: true # false leaves out the published method, which takes most of the time
  paper_flow: farneback # for its histograms; as faces.flow.method
  predict: demo # for emotion_predict: a sheet, a directory or one video; a table, if the model learned from one
  model: "" # for emotion_predict: a saved predictor.safetensors, in place of one that is fitted here
  demo:
    people: 8 # drawn people
    takes: 2 # clips of each person's six emotions

pain:
  samples: demo # a sample sheet, a data set's directory, or demo for simulated landmarks
  layout: "" # of a directory: unbc
  cross_val_protocol: Leave-One-Subject-Out # or 5-fold-cross-validation, or Leave-One-Sequence-Out
  permutations: 99 # where the score belongs to the person: permutations of people's scores, each refitted, for a p value
  run_paper: true # false leaves out the published method, to which the next seven settings belong
  selected_lndks_idx: [5, 11, 19, 24, 37, 41, 44, 46, 50, 52, 56, 58] # of the 66 landmarks, from 0
  fit_by_bic: false # choose the number of kernels from a list, in each fold, by the lowest BIC
  n_kernels_GMM: 16 # kernels of the mixture; a list with fit_by_bic
  threshold_neutral: 0.3 # a kernel with a larger fraction of a painless sequence is neutral; with fit_by_bic, one for each number of kernels
  thresholds_neutral_to_test: [0.05, 0.1, 0.15, 0.2, 0.3] # for the figure of error against threshold
  weighted_samples: false # weigh each score the same in the SVR
  save_histo_figures: false # also draw each sequence's histogram as a figure of its own
  predict: demo # for pain_predict: a sheet, a directory or one video
  model: "" # for pain_predict: a saved predictor.safetensors, in place of one that is fitted here
  demo:
    people: 12 # simulated people
    sequences: 6 # of each

deepfake:
  samples: demo # a sample sheet, a data set's directory, or demo for drawn people
  layout: "" # of a directory: celeb-df or faceforensics
  fps: 30 # frames a second that are taken from a video, at most faces.fps; 0 means all
  folds: 5 # groups of people that are held out in turn
  permutations: 99 # where the label belongs to the person: permutations of people's labels, each refitted, for a p value
  run_paper: true # false leaves out the ConvLSTM, which needs torch and takes most of the time
  paper: # every combination of learning_rate, batch and hidden is trained, and validation people choose one
    flow: farneback # as faces.flow.method
    size: 32 # pixels of flow on each side, a multiple of 8. The published 200 needs a GPU
    face_crop: true # false takes the whole frame, as published
    clips: 4 # of 40 frames from each video, at most; the paper took 1
    learning_rate: [0.0001, 0.001]
    batch: [10] # clips in a step
    hidden: [512] # units of the dense layer
    epochs: 50 # at most
    patience: 8 # epochs without a lower validation loss
    unseen_manipulations: false # also train it without each manipulation, which takes that many times as long
  predict: demo # for deepfake_predict: a sheet, with labels or without; a directory; or one video
  predict_layout: "" # if that directory is a data set: celeb-df or faceforensics
  model: "" # for deepfake_predict: a saved predictor.safetensors, in place of one that is fitted here
  demo:
    people: 8 # drawn people, each with two real videos and two fakes

spotting:
  samples: demo # a sample sheet, a directory of videos, one video, a data set's directory, or demo for drawn people
  layout: "" # of a data set's directory: casme2-long or samm-long
  fps: 30 # frames a second that are taken from a video, at most faces.fps; 0 means all
  folds: 5 # groups of annotated people that are held out in turn
  run_paper: true # false leaves out SOFTNet, which needs torch and takes most of the time
  model: "" # a saved softnet_all.safetensors, in place of networks that are trained here
  paper:
    flow: dis # as faces.flow.method. The paper's tvl1 takes hundreds of times as long
    gap_seconds: { micro: 0.2, macro: 0.6 } # k, half the typical duration of each kind of movement
    learning_rate: 0.0005
    batch: 12 # frames in a step
    epochs: 10 # at most
    patience: 3 # epochs without a lower validation loss
  demo:
    people: 6 # drawn people
    seconds: 16 # of each

ados:
  samples: demo # a sample sheet, or demo for drawn people
  scenes: [] # those to analyse, such as [5, 6, 7, 11, 12, 13, 14]; empty means all
  positive_group: "" # the group that sensitivity refers to; needed unless the names tell, as ASD and TD do
  fps: 30 # frames a second that are taken from a video, at most faces.fps; 0 means all
  folds: 10 # groups of participants that are held out in turn
  permutations: 199 # permutations of the groups, for each p value
  run_paper: true # false leaves out Micron-BERT, which needs torch and takes most of the time
  model: "" # a saved SOFTNet that spots for the paper's method; without one, faceflow's spotter does
  paper:
    size: small # of Micron-BERT: small, or published, which needs a GPU
    learning_rate: 0.00025
    batch: 16 # pairs of frames in a step
    epochs: 10 # at most
    patience: 3 # epochs without a lower validation loss
  demo:
    people: 20 # drawn people, half in each group
    seconds: 8 # of each of the two scenes
